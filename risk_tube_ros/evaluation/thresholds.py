"""Tubes from any scores at a chosen object coverage, so that methods compare by volume alone."""

from dataclasses import replace

import numpy as np

from risk_tube_ros.conformal.buffer_zones import Group, nonconformity
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.geometry.risk import State, hull
from risk_tube_ros.support.arrays import Array

ROUNDING = 1e-9


def tuned(rows: Outcomes, scores: Array, object_coverage: float | None = None) -> Outcomes:
    """The rows with ambiguous tubes where the (N, STEPS) scores reach their group's threshold.

    That is the highest with which the group gets `object_coverage` on these very rows, or by
    default what the rows' own states give it; or as near to that as it can. A score of -inf is
    never in a tube. A group without risky objects takes the threshold of all rows.
    """
    risky = rows.risky & rows.detected
    weights, covering = rows.object_weights(risky), -nonconformity(scores, rows.truth)
    covered = ((rows.states > State.CLEAR) | ~rows.truth).all(1)
    wanted = weights * (covered if object_coverage is None else object_coverage)
    states = np.zeros_like(rows.states)
    for group in Group.VEHICLE, Group.VULNERABLE:
        members = rows.groups == group
        sample = members & risky if (members & risky).any() else risky
        threshold = _threshold(covering[sample], weights[sample], wanted[sample].sum())
        states[members] = hull(scores[members] >= threshold)
    return replace(rows, states=states)


def _threshold(covering: Array, weights: Array, wanted: float) -> float:
    """`covering` has the highest threshold at which each row is covered."""
    order = np.argsort(-covering)[: np.count_nonzero(covering > -np.inf)]
    if wanted <= 0 or not len(order):
        return np.inf
    needed = int(weights[order].cumsum().searchsorted(wanted - ROUNDING))
    return float(covering[order[min(needed, len(order) - 1)]])
