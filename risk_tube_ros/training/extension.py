"""Fits extension boxes to a detector: a head, the offsets that spend the IoU budget, and the
conformal scales."""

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
from risk_tube_ros.support.quantile import LowerTail
from risk_tube_ros.training.extension_head import Method, train_head

FOLDS = 5
FEWEST_BOXES = 10
FEW_BOXES = 60  # below which a class takes the figures of all


def fit_extension(found: BoxPairs, origin: str, method: Method, iou_budget: float) -> Extension:
    """Train a head, and cross-fit its offsets and scales, which its own boxes would flatter."""
    found = _matched(found)
    folds, unseen = _folds(found), np.empty((2, len(found), 4))
    for held in folds == np.unique(folds)[:, None]:
        head = train_head(found[~held], origin, method)
        unseen[:, held] = head.head(found.features[held], found.appearance[held])
    offsets = np.zeros((len(Kind), 4))
    if method == "sides":
        offsets += _shift(found, unseen[0], iou_budget)
    return _finished(train_head(found, origin, method), origin, offsets, _scales(found, unseen[1]))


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
