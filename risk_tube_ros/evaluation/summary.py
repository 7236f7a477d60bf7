"""Every figure of `risk-tube evaluate`, as plain data."""

from itertools import pairwise
from typing import Any

import numpy as np

from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.calibrate import fit_samples
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.support.arrays import Array

RANGES = [0, 10, 20, 40, np.inf]  # m
SPEEDS = [0, 1, 5, 14, np.inf]  # m/s
PROMISES = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)
FOLDS = 13
HELD_OUT = "coverage", "object_coverage", "volume"
Figures = dict[str, dict[str, float | None]]


def figures(ratios: metrics.Ratios, drives: Array) -> Figures:
    """Value and interval of each metric; None where they cannot be had."""
    intervals = metrics.intervals(ratios, drives)
    return {
        name: {
            key: round(x, 4) if np.isfinite(x) else None
            for key, x in zip(("value", "low", "high"), (value, *intervals[name]), strict=True)
        }
        for name, value in metrics.values(ratios).items()
    }


def summarise(rows: Outcomes, calibration: Calibration, coverage: float) -> dict[str, Any]:
    """The promise holds only with odometry, so frames without it stand apart, if there are both."""
    mixed = rows.blind.any() and not rows.blind.all()
    blind, rows = (rows[rows.blind], rows[~rows.blind]) if mixed else (None, rows)
    margins = calibration.margins(coverage, planned=bool(rows.planned.mean() > 0.5))
    overall = metrics.object_ratios(rows) | metrics.frame_ratios(rows)
    overall |= metrics.metric_ratios(rows, margins)
    if len(np.unique(rows.drives)) > 2:
        held_out = metrics.object_ratios(held_out_states(rows, calibration, coverage))
        overall |= {f"held_out_{name}": held_out[name] for name in HELD_OUT}
    parts: dict[str, dict[str, Outcomes | None]] = {
        "category": {each.name.lower(): rows[rows.categories == each] for each in Category},
        "class": {each.name.lower(): rows[rows.kinds == each] for each in Kind},
        "range": _bands(rows, rows.ranges, RANGES, "m"),
        "ego speed": _bands(rows, rows.ego_speeds, SPEEDS, "m/s"),
        "odometry": {"without": blind},
    }
    return {
        "target_coverage": coverage,
        "drives": len(np.unique(rows.drives)),
        "risky_objects": rows.risky_objects,
        "overall": figures(overall, rows.drives),
        "by": {
            title: {
                name: _part(part) for name, part in each.items() if part and part.detected.any()
            }
            for title, each in parts.items()
        },
        "promises": [
            {"promised": each, **_part(judged(rows, calibration, each))} for each in PROMISES
        ],
    }


def judged(rows: Outcomes, calibration: Calibration, coverage: float) -> Outcomes:
    """The rows under a calibration's frozen thresholds, without hold or online updates."""
    result = rows.judged(calibration.zones(coverage, planned=False))
    planned = rows[rows.planned].judged(calibration.zones(coverage, planned=True))
    result.states[rows.planned] = planned.states
    return result


def held_out_states(rows: Outcomes, calibration: Calibration, coverage: float) -> Outcomes:
    """Each drive judged by thresholds from the others, and from the generated calibration."""
    folds = np.unique(rows.drives, return_inverse=True)[1] % FOLDS
    generated = [sample for sample in calibration.samples if sample.origin == "generated"]
    result = judged(rows, calibration, coverage)
    for fold in np.unique(folds):
        samples = [*fit_samples(rows[folds != fold], "recorded"), *generated]
        others = calibration.model_copy(update={"samples": samples})
        result.states[folds == fold] = judged(rows[folds == fold], others, coverage).states
    return result


def _part(rows: Outcomes) -> dict[str, Any]:
    return {
        "risky_objects": rows.risky_objects,
        **figures(metrics.object_ratios(rows), rows.drives),
    }


def _bands(
    rows: Outcomes, values: Array, bounds: list[float], unit: str
) -> dict[str, Outcomes | None]:
    band = np.digitize(values, bounds[1:-1])
    names = [f"{low:g}-{high:g} {unit}".replace("-inf", "+") for low, high in pairwise(bounds)]
    return {name: rows[band == index] for index, name in enumerate(names)}
