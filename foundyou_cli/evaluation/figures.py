"""Figures as people read them."""

from collections.abc import Sequence

TITLES = {
    "map": "mAP",
    "shortlist_recall": "shortlist recall",
    "precision": "match precision",
    "recall": "match recall",
    "shown": "true photos shown",
    "wrong_queries": "queries with a wrong match",
    "right_boxes": "right boxes",
    "right_match_boxes": "right boxes of matches",
    "looked_at": "photos looked at",
    "miou": "mIoU",
    "boundary_iou": "boundary IoU",
}


def figure_text(name: str, value: float | None) -> str:
    """Shares are in percent."""
    return "" if value is None else f"{value if name == 'looked_at' else 100 * value:.1f}"


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines with the first cells to the left and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]).rstrip()
        for name, *cells in rows
    ]
