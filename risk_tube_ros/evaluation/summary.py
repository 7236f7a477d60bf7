"""Every figure of `risk-tube evaluate`, as plain data."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.calibrate import fit_samples
from risk_tube_ros.evaluation.definitions import CONSTANT_VELOCITY, TERMS, definitions_of
from risk_tube_ros.evaluation.labels import NOBODY
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.thresholds import tuned
from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.geometry.road_users import VULNERABLE, Kind
from risk_tube_ros.support.arrays import Array

RANGES = [0, 10, 20, 40, np.inf]  # m
SPEEDS = [0, 1, 5, 14, np.inf]  # m/s
PROMISES = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)
FOLDS = 13
HELD_OUT = "coverage", "object_coverage", "volume"
CURVE = "object_coverage", "volume"
OF_RISK_STATE = "risk_precision", "risk_recall"  # one threshold gives no such state
Figures = dict[str, dict[str, float | None]]


def figures(ratios: metrics.Ratios, drives: Array) -> Figures:
    """Value and interval of each metric; None where they cannot be had."""
    intervals = metrics.intervals(ratios, drives)
    return {
        name: {
            key: _rounded(x)
            for key, x in zip(("value", "low", "high"), (value, *intervals[name]), strict=True)
        }
        for name, value in metrics.values(ratios).items()
    }


def summarise(rows: Outcomes, calibration: Calibration, coverage: float) -> dict[str, Any]:
    """For the outcomes of our own pipeline."""
    rows, blind = _by_odometry(rows)
    margins = calibration.margins(coverage, Trust(int(np.bincount(rows.trust).argmax())))
    overall = metrics.object_ratios(rows) | metrics.frame_ratios(rows)
    overall |= metrics.metric_ratios(rows, margins)
    if len(np.unique(rows.drives)) > 2:
        held_out = metrics.object_ratios(held_out_states(rows, calibration, coverage))
        overall |= {f"held_out_{name}": held_out[name] for name in HELD_OUT}
    promises: list[dict[str, Any]] = [
        {"promised": each, **_part(judged(rows, calibration, each))} for each in PROMISES
    ]
    return {
        "target_coverage": coverage,
        **_compared("model", rows, blind, overall),
        "curve": [{name: each[name]["value"] for name in CURVE} for each in promises],
        "promises": promises,
    }


def summarise_predictions(rows: Outcomes) -> dict[str, Any]:
    """For the outcomes of given tubes. What their lines cannot tell is left out."""
    rows, blind = _by_odometry(rows)
    real, flagged, identified = ~rows.phantom, rows.states.any(1), rows.tracks != NOBODY
    names = ["tube_volume", "phantom_steps_per_frame"]
    if identified[real & flagged].all() and identified[real & ~flagged].any():
        names.append("flicker_per_track_minute")
    by_frame = metrics.frame_ratios(rows)
    overall = metrics.object_ratios(rows) | {name: by_frame[name] for name in names}
    scores = rows.tube_scores[real]
    scored = np.isfinite(scores).any() and not np.isnan(scores).any()
    return {
        **_compared("predictions", rows, blind, overall),
        "curve": _curve(rows, rows.tube_scores) if scored else [],
    }


def judged(rows: Outcomes, calibration: Calibration, coverage: float) -> Outcomes:
    """The rows under a calibration's frozen thresholds, without hold or online updates."""
    states = np.zeros_like(rows.states)
    for trust in map(Trust, np.unique(rows.trust)):
        own = rows.trust == trust
        states[own] = rows[own].judged(calibration.zones(coverage, trust)).states
    return replace(rows, states=states)


def held_out_states(rows: Outcomes, calibration: Calibration, coverage: float) -> Outcomes:
    """Each drive judged by thresholds from the others, and from the generated calibration."""
    folds = np.unique(rows.drives, return_inverse=True)[1] % FOLDS
    result = judged(rows, calibration, coverage)
    for fold in np.unique(folds):
        others = calibration.refitted(fit_samples(rows[folds != fold], "recorded"))
        result.states[folds == fold] = judged(rows[folds == fold], others, coverage).states
    return result


def _by_odometry(rows: Outcomes) -> tuple[Outcomes, Outcomes | None]:
    """The promise holds only with odometry, so frames without it stand apart, if there are both."""
    mixed = rows.blind.any() and not rows.blind.all()
    return (rows[~rows.blind], rows[rows.blind]) if mixed else (rows, None)


def _compared(
    method: str, rows: Outcomes, blind: Outcomes | None, overall: metrics.Ratios
) -> dict[str, Any]:
    """A method's figures, and those of constant velocity at its object coverage."""
    baseline = tuned(rows, rows.constant_velocity)
    blind_baseline = tuned(blind, blind.constant_velocity) if blind else None
    return {
        "method": method,
        "drives": len(np.unique(rows.drives)),
        "risky_objects": rows.risky_objects,
        "overall": figures(overall, rows.drives),
        "by": _parts(rows, blind),
        "constant_velocity": {
            "definition": CONSTANT_VELOCITY.format(method=method),
            "overall": figures(_ratios(baseline, OF_RISK_STATE), rows.drives),
            "by": _parts(baseline, blind_baseline, OF_RISK_STATE),
            "curve": _curve(rows, rows.constant_velocity),
        },
        "terms": TERMS,
        "definitions": definitions_of(overall),
    }


def _curve(rows: Outcomes, scores: Array) -> list[dict[str, float | None]]:
    """What the scores reach when they are tuned to each promise."""
    reached = (metrics.values(_ratios(tuned(rows, scores, each))) for each in PROMISES)
    return [{name: _rounded(each[name]) for name in CURVE} for each in reached]


def _parts(
    rows: Outcomes, blind: Outcomes | None, without: Collection[str] = ()
) -> dict[str, dict[str, Any]]:
    kinds = {"vehicles": np.flatnonzero(~VULNERABLE), "vulnerable": np.flatnonzero(VULNERABLE)}
    parts: dict[str, dict[str, Outcomes | None]] = {
        "road user": {name: rows[np.isin(rows.kinds, each)] for name, each in kinds.items()},
        "category": {each.name.lower(): rows[rows.categories == each] for each in Category},
        "class": {each.name.lower(): rows[rows.kinds == each] for each in Kind},
        "range": _bands(rows, rows.ranges, RANGES, "m"),
        "ego speed": _bands(rows, rows.ego_speeds, SPEEDS, "m/s"),
        "odometry": {"without": blind},
    }
    return {
        title: {
            name: _part(part, without)
            for name, part in each.items()
            if part and part.detected.any()
        }
        for title, each in parts.items()
    }


def _part(rows: Outcomes, without: Collection[str] = ()) -> dict[str, Any]:
    return {"risky_objects": rows.risky_objects, **figures(_ratios(rows, without), rows.drives)}


def _ratios(rows: Outcomes, without: Collection[str] = ()) -> metrics.Ratios:
    return {name: each for name, each in metrics.object_ratios(rows).items() if name not in without}


def _rounded(value: float) -> float | None:
    return round(value, 4) if np.isfinite(value) else None


def _bands(
    rows: Outcomes, values: Array, bounds: list[float], unit: str
) -> dict[str, Outcomes | None]:
    band = np.where(np.isnan(values), -1, np.digitize(values, bounds[1:-1]))
    names = [f"{low:g}-{high:g} {unit}".replace("-inf", "+") for low, high in pairwise(bounds)]
    return {name: rows[band == index] for index, name in enumerate(names)}
