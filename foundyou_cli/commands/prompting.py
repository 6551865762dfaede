"""Which prompt on the command line belongs to which reference photo."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from foundyou_cli.commands.console import note
from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.prompts import Reference

if TYPE_CHECKING:
    from foundyou_cli.models.engine import Models

NUMBERS = {"--box": 4, "--point": 2, "--not-point": 2}
PREFIX_HINT = "name the photo before each box or point, as in --point 2:500,400"

type Typed = Sequence[str] | None


def rejoined(arguments: Sequence[str]) -> list[str]:
    """The command line, with coordinates that the shell split at their spaces in one piece again."""
    joined: list[str] = []
    missing = 0  # numbers that the last prompt still lacks
    is_open = False
    for argument in arguments:
        flag, _, value = argument.partition("=")
        numbers = len(re.findall(r"[\d.]+", argument.rpartition(":")[2]))
        if flag in NUMBERS:
            joined += [flag, value] if value else [flag]
            missing, is_open = NUMBERS[flag] - numbers, True
        elif is_open and joined[-1] in NUMBERS:
            joined.append(argument)
            missing -= numbers
        elif is_open and re.fullmatch(r"[\d.,;%()\[\] ]+", argument) and numbers <= missing:
            joined[-1] += f" {argument}"
            missing -= numbers
        else:
            joined.append(argument)
            is_open = False
    return joined


def references(
    photos: Sequence[Path],
    boxes: Typed,
    points: Typed,
    not_points: Typed,
    masks: Typed,
    what: str | None = None,
) -> list[Reference]:
    typed = {
        "--box": boxes or (),
        "--point": points or (),
        "--not-point": not_points or (),
        "--mask": masks or (),
    }
    if not photos and (what is not None or any(typed.values())):
        raise FoundYouError(
            "there is a box, point, mask or --what but no photo: name the photo that it is for"
        )
    owned: list[dict[str, list[str]]] = [{flag: [] for flag in typed} for _ in photos]
    unnamed = {flag for flag, values in typed.items() if any(_prefix(value) is None for value in values)}
    if len(photos) > 1 and (len(unnamed) > 1 or "--not-point" in unnamed):
        raise FoundYouError(f"it is not clear which photo each box or point is for: {PREFIX_HINT}")
    for flag, values in typed.items():
        if len(photos) > 1 and flag in unnamed and any(_prefix(value) is not None for value in values):
            raise FoundYouError(f"only some of the {flag} prompts name their photo: {PREFIX_HINT}")
        for place, value in enumerate(values, 1):
            number = _prefix(value)
            if number is not None and not 1 <= number <= len(photos):
                raise FoundYouError(
                    f"{flag} {value} names photo {number} of {len(photos)}: count them from 1"
                )
            owner = number or (1 if len(photos) == 1 else place)
            if owner > len(photos):
                raise FoundYouError(
                    f"there are more {flag} prompts than photos: add the photo, or {PREFIX_HINT}"
                )
            owned[owner - 1][flag].append(value.partition(":")[2] if number else value)
    return [_reference(photo, prompts, what) for photo, prompts in zip(photos, owned, strict=True)]


def check(given: Sequence[Reference]) -> None:
    from foundyou_cli.search.query.references import open_references

    if given:
        open_references(given)


def picked(models: Models, given: Sequence[Reference]) -> list[Reference]:
    """Let the user point at the thing in each photo, and say how to repeat that."""
    from foundyou_cli.web.pick import pick

    if any(each.what for each in given):
        raise FoundYouError("give either --what or --pick")
    chosen = pick(
        models, given, announce=lambda address: note(f"Point at the thing in your browser: {address}")
    )
    moments = [each.typed for each in chosen] if any(each.at is not None for each in chosen) else []
    note(f"To repeat this without the browser: {shlex.join([*moments, *flags(chosen)])}")
    return chosen


def flags(chosen: Sequence[Reference]) -> list[str]:
    """The options that give these references again."""
    words = []
    for number, reference in enumerate(chosen, 1):
        prompts = [
            *([("--box", reference.box)] if reference.box else []),
            *([("--mask", str(reference.mask))] if reference.mask else []),
            *(("--point", point) for point in reference.points),
            *(("--not-point", point) for point in reference.not_points),
        ]
        for flag, value in prompts:
            text = value if isinstance(value, str) else ",".join(f"{each:g}" for each in value)
            words += [flag, f"{number}:{text}" if len(chosen) > 1 else text]
    return words


def _prefix(value: str) -> int | None:
    named = re.match(r"\s*(\d{1,9})\s*:", value)
    return int(named[1]) if named else None


def _reference(photo: Path, prompts: dict[str, list[str]], what: str | None) -> Reference:
    for flag in ("--box", "--mask"):
        if len(prompts[flag]) > 1:
            raise FoundYouError(
                f"there are more {flag} prompts than photos: give {photo.name} one, or add a photo"
            )
    box, mask = (next(iter(prompts[flag]), None) for flag in ("--box", "--mask"))
    return Reference(photo, box, tuple(prompts["--point"]), tuple(prompts["--not-point"]), mask, what)
