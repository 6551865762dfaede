"""Scoring `segment`: each reference against the other photos of its own thing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.evaluation.benchmark import Appearance, References
from foundyou_cli.evaluation.choices import PromptKind
from foundyou_cli.evaluation.metrics import boundary_iou, iou, mean, overlap
from foundyou_cli.evaluation.prompting import prompted, true_mask
from foundyou_cli.evaluation.retrieval import Figures
from foundyou_cli.models.engine import Models
from foundyou_cli.search.segment import Segmentation


def score_segmentation(
    models: Models, queries: Iterable[References], truths: Sequence[Appearance], prompt: PromptKind | None
) -> tuple[Figures, int]:
    """The figures, and how many photos were outlined. As in the paper, no verdict holds a mask back."""
    by_thing = defaultdict(list)
    for truth in truths:
        by_thing[truth.thing].append(truth)
    overlaps, boundaries = defaultdict(list), []
    for references in queries:
        own = {reference.photo for reference in references}
        targets = [truth for truth in by_thing[references[0].thing] if truth.photo not in own]
        usual = PromptKind.MASK if all(reference.mask for reference in references) else None
        with prompted(references, prompt or usual) as given:
            segmentation = Segmentation(models, given, force=True)
        for target, found in zip(targets, segmentation.of_all([each.photo for each in targets]), strict=True):
            if isinstance(found, UnreadablePhoto):
                raise found
            masks = found.mask(), true_mask(target)
            overlaps[target.thing].append(overlap(*masks))
            boundaries.append(boundary_iou(*masks))
    by_things = (iou(*map(sum, zip(*counts, strict=True))) for counts in overlaps.values())
    return {"miou": mean(by_things), "boundary_iou": mean(boundaries)}, len(boundaries)
