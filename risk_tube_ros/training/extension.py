"""Fits extension boxes to a detector: the best method's head, the offsets that spend the IoU
budget, and the conformal scales."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from risk_tube_ros.detection.extension import Extension
from risk_tube_ros.evaluation.boxes.metrics import (
    needed_margins,
    overlap_figures,
    well_matched,
    with_margins,
)
from risk_tube_ros.evaluation.boxes.pairs import BoxPairs
from risk_tube_ros.geometry.road_users import LABELS, Kind
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.processes import progress
from risk_tube_ros.support.quantile import LowerTail
from risk_tube_ros.training.extension_head import METHODS, Method, train_head

FOLDS = 5
FEWEST_BOXES = 10
FEW_BOXES = 60  # below which a class takes the figures of all
ON_BUDGET = 1e-4  # IoU by which the search for the shift may miss


@dataclass(frozen=True)
class Trial:
    """How a method did on boxes that its heads were not trained on."""

    method: Method
    shift: float  # added to all its margins
    scales: dict[str, LowerTail]
    iou_cost: float
    removed: float  # share of the uncovered area


def compare_methods(found: BoxPairs, iou_budget: float) -> list[Trial]:
    """All methods at the same cost in IoU. First comes the one that removes most of the uncovered
    area, or if none keeps to the budget, the one that comes nearest."""

    def rank(trial: Trial) -> tuple[float, float, float]:
        overspent = max(trial.iou_cost - iou_budget, ON_BUDGET)
        return overspent, -round(trial.removed, 3), round(trial.iou_cost, 3)

    methods = progress(METHODS, "comparing", len(METHODS), "methods")
    return sorted((cross_validate(found, method, iou_budget) for method in methods), key=rank)


def cross_validate(found: BoxPairs, method: Method, iou_budget: float | None) -> Trial:
    """Cross-fit the shift and the scales, which a head's own boxes would flatter. Without a budget
    the margins stay as they were trained."""
    found = _matched(found)
    folds, unseen = _folds(found), np.empty((2, len(found), 4))
    for held in folds == np.unique(folds)[:, None]:
        head = train_head(found[~held], "", method)
        unseen[:, held] = head.head(found.features[held], found.appearance[held])
    shift = 0.0 if iou_budget is None else _shift(found, unseen[0], iou_budget)
    wider = with_margins(found, np.maximum(unseen[0] + shift, 0))
    before, after = (overlap_figures(found, boxes) for boxes in (found.boxes, wider))
    figures = before["IoU"] - after["IoU"], after["uncovered area removed"]
    return Trial(method, shift, _scales(found, unseen[1]), *figures)


def fit_extension(found: BoxPairs, origin: str, trial: Trial) -> Extension:
    """Train the trial's method on all boxes."""
    head = train_head(_matched(found), origin, trial.method)
    return _finished(head, origin, np.full((len(Kind), 4), trial.shift), trial.scales)


def calibrate_extension(
    head: Extension, found: BoxPairs, origin: str, iou_budget: float
) -> Extension:
    """Keep the head, and fit only its offsets, for each class and side, and its scales."""
    found = _matched(found)
    balanced, containing = head.head(found.features, found.appearance)
    excess, offsets = needed_margins(found) - balanced, np.empty((len(Kind), 4))
    for kind in Kind:
        own = excess[found.kinds == kind]
        offsets[kind] = np.quantile(own if len(own) >= FEW_BOXES else excess, 0.75, axis=0)
    offsets[:, ::2] = offsets[:, ::2].mean(1, keepdims=True)  # which side errs more varies by drive
    offsets += _shift(found, balanced + offsets[found.kinds], iou_budget)
    origin = f"{head.origin}; calibrated on {origin}"
    return _finished(head, origin, offsets, _scales(found, containing))


def _matched(found: BoxPairs) -> BoxPairs:
    found = found[well_matched(found)]
    if len(found) < FEWEST_BOXES:
        raise InputError(
            f"only {len(found)} detected boxes lie on labelled objects, and fitting needs "
            f"{FEWEST_BOXES}: name more labelled images or drives"
        )
    return found


def _folds(found: BoxPairs) -> Array:
    """By drive or image. A single drive is cut into stretches."""
    sources = np.unique(found.sources, return_inverse=True)[1]
    return sources % FOLDS if sources.any() else np.arange(len(found)) * FOLDS // len(found)


def _shift(found: BoxPairs, margins: Array, iou_budget: float) -> float:
    """What to add to all margins, so that they cost `iou_budget` of IoU."""
    least = overlap_figures(found, found.boxes)["IoU"] - iou_budget

    def spare(shift: float) -> float:
        boxes = with_margins(found, np.maximum(margins + shift, 0))
        return overlap_figures(found, boxes)["IoU"] - least

    best = max(np.linspace(-0.3, 0.1, 21), key=spare)
    return float(brentq(spare, best, 2, xtol=1e-5) if spare(2) < 0 < spare(best) else best)


def _scales(found: BoxPairs, margins: Array) -> dict[str, LowerTail]:
    scales, boxes = (needed_margins(found) / margins).max(1), np.arange(len(found))
    classes = {LABELS[kind]: boxes[found.kinds == kind] for kind in Kind}
    ample = {name: rows for name, rows in classes.items() if len(rows) >= FEW_BOXES}
    ample["all"] = boxes
    return {name: LowerTail.of(-scales[rows], rows) for name, rows in ample.items()}


def _finished(
    head: Extension, origin: str, offsets: Array, scales: dict[str, LowerTail]
) -> Extension:
    fitted = {"origin": origin, "offsets": offsets.round(5).tolist(), "scales": scales}
    return Extension(layers=head.layers, appearance=head.appearance, **fitted)
