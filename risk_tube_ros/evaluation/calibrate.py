"""Fits a calibration to the outcomes of labelled drives."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from risk_tube_ros.conformal.buffer_zones import Group, nonconformity, precision_threshold
from risk_tube_ros.conformal.calibration import ALL, MARGINS, Sample, cell_name
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.support.quantile import LowerTail

ORIGINS = ("recorded", "generated", "hindsight")  # in order of trust
UPPER_TRACKS = (
    36  # risky ones before a cell gets an upper threshold; a pool needs a quarter of them
)


def fit_samples(outcomes: Outcomes, origin: str) -> list[Sample]:
    """One sample for the frames with a timed plan, and one for those without."""
    modes = np.unique(outcomes.planned).tolist()
    return [_sample(outcomes[outcomes.planned == planned], origin, planned) for planned in modes]


def _sample(rows: Outcomes, origin: str, planned: bool) -> Sample:
    # The promise is for what the detector sees, and for whoever is hidden where a phantom stands.
    promised = rows.risky & (rows.detected | rows.phantom)
    scores, individuals = -nonconformity(rows.logits, rows.truth), rows.individuals
    cells = {cell_name(None, None): ~rows.phantom}
    for category, group in product([None, *Category], Group):
        members = category is None or rows.categories == category
        cells[cell_name(category, group)] = members & (rows.groups == group)

    lower, upper = {}, {}
    for name, members in cells.items():
        if (risky := members & promised).any():
            lower[name] = LowerTail.of(scores[risky], individuals[risky])
            if lower[name].tracks >= UPPER_TRACKS / (1 + 3 * name.startswith(ALL)):
                upper[name] = precision_threshold(rows.logits[members], rows.truth[members])

    margins = {}
    errors = [*rows.region_errors.T, rows.gap_errors, rows.time_errors]
    for name, error in zip(MARGINS, errors, strict=True):
        if (known := rows.detected & np.isfinite(error)).any():
            margins[name] = LowerTail.of(-error[known].astype(float), individuals[known])
    return Sample(origin=origin, planned=planned, lower=lower, upper=upper, margins=margins)


def combine(
    outcomes: Mapping[str, Outcomes], before: Sequence[Sample]
) -> tuple[list[Sample], list[Sample]]:
    """Samples for the outcomes of each origin, and what is kept of an earlier calibration.

    Hindsight shares the detector's blind spots, so alone it replaces nothing. True labels replace
    all but the thresholds for phantoms, on which few drives have anything to say.
    """
    fitted = []
    for origin in sorted(outcomes, key=ORIGINS.index):
        rows = outcomes[origin]
        fitted += fit_samples(rows if rows.blind.all() else rows[~rows.blind], origin)
    fitted = [
        s.model_copy(update={"margins": {}}) if s.origin == "hindsight" else s for s in fitted
    ]
    if outcomes.keys() == {"hindsight"}:
        return fitted, list(before)
    phantom = Group.PHANTOM.name.lower()
    hidden = [(s, {n: tail for n, tail in s.lower.items() if n.endswith(phantom)}) for s in before]
    bare: dict[str, object] = {"upper": {}, "margins": {}}
    kept = [s.model_copy(update={"lower": cells, **bare}) for s, cells in hidden if cells]
    return fitted, [] if "generated" in outcomes else kept
