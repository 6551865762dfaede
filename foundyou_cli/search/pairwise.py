"""Whether one photo shows the thing, judged without a library."""

import numpy as np

from foundyou_cli.models.engine import Models
from foundyou_cli.search.cache import NO_MEMO
from foundyou_cli.search.decide.calibration import shipped_calibrations, sigmoid
from foundyou_cli.search.match import Match
from foundyou_cli.search.outline import drawing
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.shortlist.candidates import Candidate
from foundyou_cli.search.source import Source
from foundyou_cli.search.verify.detection import SAME_PLACE
from foundyou_cli.search.verify.rerank import Reranker
from foundyou_cli.search.verify.verifier import detect_animals, detect_in

CLEARLY_BETTER = 0.1  # a cosine by which another animal must pass the one that FoundYou outlined


def match_in(models: Models, query: Query, source: Source) -> Match:
    ((best,),) = detect_in(models, NO_MEMO, query, [(source, Candidate(source.photo))])
    if query.is_animal:
        others = [each for each in detect_animals(models, source) if each.box.iou(best.box) < SAME_PLACE]
        cosines = (np.array([each.vector for each in (best, *others)]) @ query.identities.T).max(axis=1)
        place = int((cosines - CLEARLY_BETTER * (np.arange(len(cosines)) > 0)).argmax())
        best, calibration = (best, *others)[place], shipped_calibrations().animals
        odds = calibration.bias + calibration.weights.cosine * cosines[place]
    else:
        odds = Reranker(models, query, NO_MEMO).score(best)
    photo, score = source.photo, float(sigmoid(np.array(odds)))
    return Match(photo, score, best.box, drawing(models, query, photo, best), photo.key in query.own_keys)
