"""Fits a calibration to the outcomes of labelled drives."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from risk_tube_ros.conformal.buffer_zones import Group, nonconformity, precision_threshold
from risk_tube_ros.conformal.calibration import ALL, MARGINS, Sample, cell_name
from risk_tube_ros.conformal.tuning import AMPLE, FEWEST
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.simulation.planners import PlanKind
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.quantile import LowerTail

ORIGINS = ("recorded", "generated", "hindsight")  # in order of trust


class Scored(NamedTuple):
    """A model's raw outcomes on one drive, with one kind of plan."""

    origin: str
    folder: Path
    plan: PlanKind
    rows: Outcomes


def fit_samples(outcomes: Outcomes, origin: str) -> list[Sample]:
    """One sample for each level of trust. An object counts once over all of them."""
    weights = outcomes.object_weights(_promised(outcomes))
    levels = {Trust(each): outcomes.trust == each for each in np.unique(outcomes.trust)}
    return [_sample(outcomes[own], weights[own], origin, trust) for trust, own in levels.items()]


def samples_of(scored: Sequence[Scored]) -> list[Sample]:
    """Samples for each origin and kind of plan. A folder with ample risky objects gets its own,
    so that the promise holds for each detector or place, and not only for their mean."""
    objects = Counter[Path]()
    for _, folder, plan, rows in scored:
        objects[folder] += rows.risky_objects * (plan is PlanKind.NONE)
    pools = defaultdict(list)
    for origin, folder, plan, rows in sorted(scored, key=lambda each: ORIGINS.index(each.origin)):
        apart = folder if objects[folder] >= AMPLE else None
        pools[origin, apart, plan].append(rows)
    samples = []
    for (origin, _, plan), parts in pools.items():
        rows = Outcomes.join(parts)
        rows = rows if rows.blind.all() else rows[~rows.blind]
        samples += [s for s in fit_samples(rows, origin) if s.trust or plan is PlanKind.NONE]
    return [each for each in samples if each.lower]


def _promised(rows: Outcomes) -> Array:
    """What the detector sees, and whoever is hidden where a phantom stands."""
    return rows.risky & (rows.detected | rows.phantom)


def _sample(rows: Outcomes, weights: Array, origin: str, trust: Trust) -> Sample:
    promised = _promised(rows)
    scores, individuals = -nonconformity(rows.tube_scores, rows.truth), rows.individuals
    cells = {cell_name(None, None): ~rows.phantom}
    for category, group in product([None, *Category], Group):
        members = category is None or rows.categories == category
        cells[cell_name(category, group)] = members & (rows.groups == group)

    lower, by_object, upper = {}, {}, {}
    for name, members in cells.items():
        if (risky := members & promised).any():
            lower[name] = LowerTail.of(scores[risky], individuals[risky])
            if not rows.phantom[risky].any():
                by_object[name] = LowerTail.of(scores[risky], individuals[risky], weights[risky])
            if lower[name].tracks >= (FEWEST if name.startswith(ALL) else AMPLE):
                upper[name] = precision_threshold(rows.logits[members], rows.truth[members])

    margins = {}
    errors = [*rows.region_errors.T, rows.gap_errors, rows.time_errors]
    for name, error in zip(MARGINS, errors, strict=True):
        if (known := rows.detected & np.isfinite(error)).any():
            margins[name] = LowerTail.of(-error[known].astype(float), individuals[known])
    margins = {} if origin == "hindsight" else margins  # its positions are the tracker's own
    tails = {"lower": lower, "lower_by_object": by_object, "margins": margins}
    return Sample(origin=origin, trust=trust, upper=upper, **tails)


def kept_beside(fitted: Sequence[Sample], before: Sequence[Sample]) -> list[Sample]:
    """What is kept of an earlier calibration.

    Hindsight shares the detector's blind spots, so alone it replaces nothing. True labels replace
    all but the thresholds for phantoms, on which few drives have anything to say.
    """
    if (origins := {each.origin for each in fitted}) == {"hindsight"}:
        return list(before)
    phantom = Group.PHANTOM.name.lower()
    hidden = [(s, {n: tail for n, tail in s.lower.items() if n.endswith(phantom)}) for s in before]
    bare: dict[str, object] = {"lower_by_object": {}, "upper": {}, "margins": {}}
    kept = [s.model_copy(update={"lower": cells, **bare}) for s, cells in hidden if cells]
    return [] if "generated" in origins else kept
