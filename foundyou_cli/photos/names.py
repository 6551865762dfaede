"""What a name says about a file or a folder. Letter case never matters."""

import os
import re
from pathlib import Path

from foundyou_cli.errors import FoundYouError

RAW_SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf", ".rw2", ".rwl"),
    *(".pef", ".srw", ".3fr", ".fff", ".iiq", ".erf", ".mrw", ".mef", ".mos", ".dcr", ".kdc", ".ori"),
)
PHOTO_SUFFIXES = (
    *(".jpg", ".heic", ".jpeg", ".png", ".jpe", ".jfif", ".mpo", ".heif", ".hif", ".avif", ".jxl", ".webp"),
    *(".tif", ".tiff", ".gif", ".bmp", *RAW_SUFFIXES),
)
VIDEO_SUFFIXES = (".mov", ".mp4", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".mts", ".m2ts")
MEDIA_SUFFIXES = (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES)

# Only names that no person gives to a folder of photos: "Trash", "Cache" and "Thumbnails" are scanned.
MACHINE_FOLDERS = frozenset(
    {
        *("@eadir", "#recycle", "#snapshot", "@sharebin", "@tmp"),  # Synology
        *("@recycle", "@recently-snapshot", "@__thumb"),  # QNAP
        *("$recycle.bin", "recycler", "system volume information"),  # Windows
        *("__macosx", "network trash folder", "ipod photo cache", "backups.backupdb"),  # macOS
        *("lost+found", "node_modules", "site-packages"),
    }
)
PREVIEW_BUNDLES = (".lrdata", ".lrcat-data")  # Lightroom
APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary")

SIDECAR_SUFFIXES = (".xmp", ".json")

# What makers add to the name of one of a shot's files.
_SHOT_MARKS = re.compile(
    rf"""(?: (?<=PXL_\d{{8}}_\d{{9}}) (?:\.[A-Z][-\w]*)+  # Pixel: .MP, .NIGHT.RAW-01.COVER, .RAW-02.ORIGINAL
           | \.RAW-\d\d (?:\.[A-Z]+)+  # the same, renamed
           | _HEVC  # a Live Photo's clip from iCloud
           | (?<=-[\dA-F]{{12}}) _[34]  # in an Apple Photos library, a Live Photo's clip and a pair's RAW
           | __highres  # Lumia
           | {"|".join(map(re.escape, PHOTO_SUFFIXES))}  # IMG_1.CR2.jpg, as converters name it
         )\Z""",
    re.VERBOSE | re.IGNORECASE,
)


def shot_name(name: str) -> str:
    """The start of a file's name, which it shares with the RAW, the JPEG and the clip of the same shot."""
    stem = name.rpartition(".")[0] or name
    return _SHOT_MARKS.sub("", stem) or stem


def is_raw(name: str) -> bool:
    return name.lower().endswith(RAW_SUFFIXES)


def is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def is_media(name: str) -> bool:
    return name.lower().endswith(MEDIA_SUFFIXES) and not name.startswith(".")


def is_photo(name: str) -> bool:
    return name.lower().endswith(PHOTO_SUFFIXES) and not name.startswith(".")


def is_junk_folder(name: str) -> bool:
    lower = name.lower()
    return lower.startswith(".") or lower in MACHINE_FOLDERS or lower.endswith(PREVIEW_BUNDLES)


def is_apple_library(name: str) -> bool:
    return name.lower().endswith(APPLE_LIBRARIES)


def in_apple_library(path: Path) -> bool:
    """Whether `path`, with its links followed, is or lies in a library of Apple Photos."""
    return any(map(is_apple_library, Path(os.path.realpath(path)).parts))


def refuse_apple_library(folder: Path, fix: str) -> None:
    if in_apple_library(folder):
        raise FoundYouError(f"{folder} is in an Apple Photos library, which only Photos may change: {fix}")
