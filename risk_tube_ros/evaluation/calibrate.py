"""Fits a calibration to the outcomes of labelled drives."""

from itertools import product

import numpy as np

from risk_tube_ros.conformal.buffer_zones import Group, conformity, precise_edge
from risk_tube_ros.conformal.calibration import MARGINS, Sample, cell_name
from risk_tube_ros.conformal.quantile import LowerTail
from risk_tube_ros.core.risk import Category
from risk_tube_ros.evaluation.labels import NOBODY
from risk_tube_ros.evaluation.outcomes import Outcomes

UPPER_TRACKS = 9  # risky ones in a cell before it gets an upper edge of its own


def fit_samples(outcomes: Outcomes, origin: str) -> list[Sample]:
    """One sample for the frames with a timed plan, and one for those without."""
    modes = np.unique(outcomes.planned).tolist()
    return [_sample(outcomes[outcomes.planned == planned], origin, planned) for planned in modes]


def _sample(rows: Outcomes, origin: str, planned: bool) -> Sample:
    # The promise is for what the detector sees. `occlusion` makes it for what is hidden, too.
    hidden = (rows.categories == Category.OCCLUSION) & (rows.tracks != NOBODY)
    promised, seen = rows.risky & (rows.detected | hidden), ~hidden & ~rows.phantom
    scores, individuals = conformity(rows.logits, rows.truth), rows.individuals
    cells = {cell_name(None, None): seen}
    for category, group in product([None, *Category], Group):
        members = seen if category is None else rows.categories == category
        cells[cell_name(category, group)] = members & (rows.groups == group)

    lower, upper = {}, {}
    for name, members in cells.items():
        if (risky := members & promised).any():
            lower[name] = LowerTail.of(scores[risky], individuals[risky])
            if lower[name].tracks >= UPPER_TRACKS:
                upper[name] = precise_edge(rows.logits[members], rows.truth[members])

    margins = {}
    errors = [*rows.region_errors.T, rows.gap_errors, rows.time_errors]
    for name, error in zip(MARGINS, errors, strict=True):
        if (known := rows.detected & np.isfinite(error)).any():
            margins[name] = LowerTail.of(-error[known].astype(float), individuals[known])
    return Sample(origin=origin, planned=planned, lower=lower, upper=upper, margins=margins)
