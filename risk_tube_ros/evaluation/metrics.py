"""The metrics of definitions.py. Each is a ratio of two sums over the rows of Outcomes."""

import numpy as np

from risk_tube_ros.conformal.calibration import Margins
from risk_tube_ros.evaluation.labels import NOBODY
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.geometry.risk import STEPS, State
from risk_tube_ros.geometry.road_users import VULNERABLE
from risk_tube_ros.support.arrays import Array

BRAKING_RANGE = 10.0  # m
Ratios = dict[str, tuple[Array, Array]]


def temporal_consistency(flagged: Array, truth: Array) -> Array:
    changes = [np.abs(np.diff(steps.astype(int))).sum(-1) for steps in (flagged, truth)]
    return 1 - np.abs(changes[0] - changes[1]) / (STEPS - 1)


def boundary_alignment(flagged: Array, truth: Array) -> Array:
    ends = np.array([truth.argmax(-1), STEPS - 1 - truth[..., ::-1].argmax(-1)])
    weights = np.exp(-np.abs(np.arange(STEPS) - ends[..., None]) / 2)
    return ((weights * (flagged == truth)).sum(-1) / weights.sum(-1)).mean(0)


def risk_iou(flagged: Array, truth: Array) -> Array:
    overlap = (flagged & truth).sum(-1) / np.maximum((flagged | truth).sum(-1), 1)
    return overlap * (boundary_alignment(flagged, truth) + temporal_consistency(flagged, truth)) / 2


def object_ratios(rows: Outcomes) -> Ratios:
    """The metrics that also make sense for a part of the objects."""
    truth, real, detected = rows.truth & rows.in_view[:, None], ~rows.phantom, rows.detected
    flagged = (rows.states > State.CLEAR) & real[:, None]
    alarmed = (rows.states == State.RISK) & real[:, None]
    in_view = truth.any(1)
    covered, risky = (flagged | ~truth).all(1), in_view & detected
    vulnerable, safe = VULNERABLE[rows.kinds], detected & ~in_view
    true_steps, right = truth.sum(1) * detected, (alarmed & truth).sum(1)
    bridged = (flagged & truth).sum(1) * ~detected  # covering a detector's miss costs nothing
    once = rows.object_weights(risky)
    return {
        "coverage": (covered & risky, risky),
        "object_coverage": (covered * once, once),
        "volume": (flagged.sum(1) - bridged, true_steps),
        "vehicle_coverage": (covered & risky & ~vulnerable, risky & ~vulnerable),
        "vehicle_object_coverage": (covered * once * ~vulnerable, once * ~vulnerable),
        "vulnerable_coverage": (covered & risky & vulnerable, risky & vulnerable),
        "vulnerable_object_coverage": (covered * once * vulnerable, once * vulnerable),
        "end_to_end_coverage": (covered & in_view, in_view),
        "false_alarm_rate": (flagged.any(1) & safe, safe),
        "risk_precision": (right, alarmed.sum(1)),
        "risk_recall": (right * detected, true_steps),
        "temporal_consistency": (temporal_consistency(flagged, truth) * risky, risky),
        "boundary_alignment": (boundary_alignment(flagged, truth) * risky, risky),
        "risk_iou": (risk_iou(flagged, truth) * risky, risky),
    }


def frame_ratios(rows: Outcomes) -> Ratios:
    """Per frame, per drive and per track. The rows must be whole frames, in order."""
    new_run = np.append(True, (np.diff(rows.drives) != 0) | (np.diff(rows.stamps) < 0))
    new_frame = new_run | np.append(True, np.diff(rows.stamps) != 0)
    starts, flagged = np.flatnonzero(new_frame), rows.states > State.CLEAR

    def frames_with(objects: Array) -> Array:
        """Set in the first row of each frame that has one of these objects."""
        return new_frame & np.logical_or.reduceat(objects, starts)[new_frame.cumsum() - 1]

    near = (rows.ranges < BRAKING_RANGE) & ~rows.phantom
    alert, need = frames_with(near & flagged.any(1)), frames_with(near & rows.risky & rows.in_view)
    tracked = (rows.tracks != NOBODY) & ~rows.phantom
    order = np.lexsort((rows.stamps, rows.tracks, new_run.cumsum()))
    same = (np.diff(rows.tracks[order]) == 0) & (np.diff(new_run.cumsum()[order]) == 0)
    flickers = np.zeros(len(rows), bool)
    flickers[order[1:]] = same & np.diff(flagged.max(1)[order])
    return {
        "tube_volume": (flagged.sum(1) * ~rows.phantom, new_frame),
        "brake_count": (alert, new_run),
        "misaligned_brake_count": (alert != need, new_run),
        "flicker_per_track_minute": (flickers & tracked, rows.dt * tracked / 60),
        "phantom_steps_per_frame": (flagged.sum(1) * rows.phantom, new_frame),
    }


def metric_ratios(rows: Outcomes, margins: Margins) -> Ratios:
    """How often regions and bounds hold, for the objects that have a tube."""
    shown, ratios = rows.detected & rows.states.any(1), {}
    for step, margin in enumerate(margins.regions):
        known = shown & np.isfinite(rows.region_errors[:, step])
        ratios[f"region_coverage_{step}"] = (rows.region_errors[:, step] <= margin) & known, known
        areas = np.where(known, rows.region_areas[:, step] * margin**2, 0)
        ratios[f"region_area_{step}"] = areas, known
    bounds = (
        ("gap", rows.gap_errors, margins.gap),
        ("time_to_collision", rows.time_errors, margins.time_to_collision),
    )
    for name, errors, margin in bounds:
        known = shown & np.isfinite(errors)
        ratios[f"{name}_coverage"] = (errors <= margin) & known, known
    return ratios


def values(ratios: Ratios) -> dict[str, float]:
    """NaN where there was nothing to measure."""
    return {
        name: float(a.sum() / b.sum()) if b.any() else np.nan for name, (a, b) in ratios.items()
    }


def intervals(
    ratios: Ratios, drives: Array, resamples: int = 1000
) -> dict[str, tuple[float, float]]:
    """90% intervals from resampling whole drives, since the frames of one are not independent."""
    names, index = np.unique(drives, return_inverse=True)
    if len(names) < 2:
        return dict.fromkeys(ratios, (np.nan, np.nan))
    count = len(names)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), resamples)
    result = {}
    for name, ratio in ratios.items():
        above, below = (draws @ np.bincount(index, part, len(names)) for part in ratio)
        shares = above[below > 0] / below[below > 0]
        low, high = np.quantile(shares, [0.05, 0.95]) if len(shares) else (np.nan, np.nan)
        result[name] = float(low), float(high)
    return result
