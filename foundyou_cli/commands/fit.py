"""`foundyou fit`: the small files that ship beside the weights."""

from dataclasses import asdict
from itertools import starmap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from foundyou_cli.commands.console import say, tracked
from foundyou_cli.commands.expansion import expanding
from foundyou_cli.commands.options import Device, WeightsFile
from foundyou_cli.commands.train import Data, Out, Seed
from foundyou_cli.evaluation.figures import TITLES, columns, figure_text

fit = Typer(no_args_is_help=True)


@fit.callback()
def _describe() -> None:
    """Make again one of the small files that ship beside the weights.

    \b
    Example:
      foundyou fit whitening ~/datasets/things --out whitening.safetensors
    """


@fit.command()
@expanding
def whitening(
    data: Data,
    out: Out,
    views: Annotated[int, Option(min=2, max=20_000, metavar="N", help="Pictures to draw.")] = 4000,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Fit the whitening of SigLIP's vectors. Use photos of many things, and not the library to be searched.

    \b
    Example:
      foundyou fit whitening ~/datasets/things --out whitening.safetensors
    """
    from foundyou_cli.models.engine import Models
    from foundyou_cli.photos.outputs import write_file
    from foundyou_cli.training.photo_set import read_photo_set
    from foundyou_cli.training.sample import sample_views
    from foundyou_cli.training.whitening import whitening_file

    drawn = sample_views(read_photo_set(data), views, seed)
    write_file(out, whitening_file(Models(device), tracked(drawn, "Embedding", views, "pictures")))


@fit.command()
@expanding
def ranges(
    data: Data,
    out: Out,
    views: Annotated[
        int, Option(min=1, max=1000, metavar="N", help="Pictures to draw for each network.")
    ] = 48,
    seed: Seed = 0,
    weights: WeightsFile = None,
) -> None:
    """Measure the ranges of activations that let the CPU run the networks in 8-bit integers.

    \b
    Example:
      foundyou fit ranges ~/datasets/things --out ranges.safetensors
    """
    from safetensors.torch import save

    from foundyou_cli.models.runtime import Network
    from foundyou_cli.models.weights import Weights
    from foundyou_cli.photos.outputs import write_file
    from foundyou_cli.training.photo_set import read_photo_set
    from foundyou_cli.training.ranges import fit_ranges
    from foundyou_cli.training.sample import sample_views

    photos = read_photo_set(data)
    networks: list[Network] = ["image", Weights.open(weights)]
    siglip, foundyou = (
        fit_ranges(network, tracked(sample_views(photos, views, seed), "Measuring", views, "pictures"))
        for network in networks
    )
    write_file(out, save(siglip | foundyou))


@fit.command()
@expanding
def animals(data: Data, out: Out, device: Device = "auto") -> None:
    """Fit the directions that tell animals and people from other things, on things named by ImageNet synset.

    \b
    Example:
      foundyou fit animals ~/datasets/things --out animals.safetensors
    """
    from foundyou_cli.models.engine import Models
    from foundyou_cli.photos.outputs import write_file
    from foundyou_cli.training.animals import animals_file
    from foundyou_cli.training.photo_set import read_photo_set

    write_file(out, animals_file(Models(device), tracked(read_photo_set(data).views, "Embedding")))


@fit.command()
@expanding
def calibration(
    evidence: Annotated[
        list[Path], Argument(help="Files that `foundyou eval --evidence` wrote.", show_default=False)
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The JSON file to write.", show_default=False)],
) -> None:
    """Fit the verdicts on objects, and print how each set does under a fit that has not seen it.

    \b
    Example:
      foundyou fit calibration things.jsonl cartons.jsonl --out calibration.json
    """
    from foundyou_cli.evaluation.evidence import read_evidence
    from foundyou_cli.photos.outputs import write_file
    from foundyou_cli.training.calibration import fit_calibration, held_out_tally

    pairs = [pair for file in evidence for pair in read_evidence(file) if not pair.is_animal]
    fitted, rows = fit_calibration(pairs), []
    for name in dict.fromkeys(pair.set for pair in pairs):
        figures = asdict(held_out_tally(pairs, [pair for pair in pairs if pair.set == name]))
        rows.append([name, *starmap(figure_text, figures.items())])
    for line in columns([["left out", *(TITLES[name] for name in figures)], *rows]):
        say(line)
    write_file(out, fitted.to_json().encode())


@fit.command()
@expanding
def identity(
    data: Annotated[Path, Argument(help="A folder of close photos for each animal.", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE", help="The JSON file to write.", show_default=False)],
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Fit the verdicts on animals.

    \b
    Example:
      foundyou fit identity ~/datasets/animals --out identity.json
    """
    from foundyou_cli.models.engine import Models
    from foundyou_cli.photos.outputs import write_file
    from foundyou_cli.training.identity import fit_identity, individuals

    fitted = fit_identity(Models(device), tracked(individuals(data), "Embedding"), seed)
    write_file(out, fitted.to_json().encode())
