"""The named choices of an evaluation, apart from the rest so that `--help` can list them quickly."""

from enum import StrEnum


class Layout(StrEnum):
    LABELS = "labels"
    MASKS = "masks"  # the same files, scored by their outlines
    PERSEG = "perseg"
    PERMIS = "permis"
    PERMIR = "permir"
    ILIAS = "ilias"
    CLASSES = "classes"


class PromptKind(StrEnum):
    MASK = "mask"
    BOX = "box"
    POINT = "point"
    WORDS = "words"  # the thing's id, for `--what`
    NONE = "none"


class Ranker(StrEnum):
    SHORTLIST = "shortlist"  # nothing is re-ranked
    FOUNDYOU = "foundyou"  # its score alone
    BOTH = "both"  # with the vector of the crop and the cohort, as `find` does
