"""rclip in an environment of its own, as a baseline of `benchmarks.speed`."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.speed_timing import timed

VERSION = "4.0.8"
STAND_IN = "timm/vit_base_patch32_clip_224.openai"  # the size of rclip's own network, with other weights
VISUAL = "ViT-B-32-256-datacomp_s34b_b86k/visual.onnx"
# rclip goes to the network unless these exist, though an image query reads none of them.
UNREAD = (
    *("ViT-B-32-256-datacomp_s34b_b86k/textual.onnx", "tokenizer/bpe_simple_vocab_16e6.txt.gz"),
    *("LICENSE", "OPENAI-CLIP-MIT.txt", "README.md", "THIRD_PARTY_NOTICES.md"),
)
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

DOWNLOAD = "from rclip.model_download import ensure_downloaded; ensure_downloaded()"
# Its command always ends with a query. This is the part before, with its default batch size.
INDEX = "import os; from rclip.main import init_rclip; init_rclip(os.getcwd(), 8)[2].close()"


class Rclip:
    def __init__(self, work: Path, python: str):
        self._bin, self._model = work / "rclip/bin", work / "rclip-model"
        if not (self._bin / "rclip").exists():
            if not shutil.which(python):
                raise SystemExit(f"there is no {python}: name Python 3.12 or later with --rclip-python")
            subprocess.run([python, "-m", "venv", work / "rclip"], check=True)
            subprocess.run([self._bin / "pip", "install", "--quiet", f"rclip=={VERSION}"], check=True)
        if not self._model.exists():
            self._fetch_model(work / "rclip-model-unfinished")

    def __str__(self):
        stands_in = not (self._model / UNREAD[0]).stat().st_size
        return f"rclip {VERSION} with {f'{STAND_IN} in place of ' if stands_in else ''}its own model"

    def help(self):
        return timed(self._bin / "rclip", "--help", **NO_TELEMETRY)

    def index(self, photos, library):
        if not library.exists():
            shutil.copytree(self._model, library, copy_function=os.link)
        return timed(self._bin / "python", "-c", INDEX, folder=photos, RCLIP_DATADIR=library, **NO_TELEMETRY)

    def query(self, photos, library, reference):
        """Without its scan for new photos, which `find` does not make either."""
        command = (self._bin / "rclip", "--no-indexing", reference)
        return timed(*command, folder=photos, RCLIP_DATADIR=library, **NO_TELEMETRY)

    def count(self, library):
        with closing(sqlite3.connect(library / "db.sqlite3")) as sql:
            return sql.execute("SELECT count(*) FROM images").fetchone()[0]

    def plant(self, photos, library):
        """Enter the photos with random vectors: the time of its exact search does not depend on them."""
        self.index(self._bin, library)  # no photos there: this makes the tables
        random = np.random.default_rng(0)
        rows = [
            (str(path), path.stat().st_mtime, path.stat().st_size, random.random(512, np.float32).tobytes())
            for path in photos.rglob("*.jpg")
        ]
        with closing(sqlite3.connect(library / "db.sqlite3")) as sql, sql:
            sql.executemany(
                "INSERT OR REPLACE INTO images (filepath, modified_at, size, vector) VALUES (?, ?, ?, ?)",
                rows,
            )

    def _fetch_model(self, folder):
        environment = {**os.environ, **NO_TELEMETRY, "RCLIP_DATADIR": str(folder)}
        tried = subprocess.run([self._bin / "python", "-c", DOWNLOAD], env=environment, capture_output=True)
        if tried.returncode:
            print(f"rclip could not download its model: {STAND_IN} stands in.", file=sys.stderr)
            for name in UNREAD:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).touch()
            _export_stand_in(folder / VISUAL)
        folder.rename(self._model)


def _export_stand_in(path):
    os.environ.update(NO_TELEMETRY)
    import open_clip
    import torch

    from foundyou_cli.models.hub import HubFile

    weights = HubFile(
        STAND_IN, "a6f597a30f7b82c51704746581f9a4e41421e878", "open_clip_model.safetensors", 605
    ).fetch()
    tower = open_clip.create_model("ViT-B-32", str(weights), force_image_size=256).visual.eval()
    torch.backends.mha.set_fastpath_enabled(False)  # the fused kernel has no ONNX form
    torch.onnx.export(
        tower,
        (torch.zeros(2, 3, 256, 256),),
        path,
        input_names=["input"],
        dynamic_shapes=[{0: "batch"}],
        external_data=False,
    )
