"""The CSV of a user's own boxes, which lies beside the tracks."""

from pathlib import Path

import numpy as np

from risk_tube_ros.drives.tracks.classes import labels_in
from risk_tube_ros.drives.tracks.table import read_table
from risk_tube_ros.drives.tracks.timing import period_of, subdivided
from risk_tube_ros.geometry.risk import TICK
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.support.errors import InputError

SUFFIX = ".boxes.csv"
CORNERS = "x1", "y1", "x2", "y2"
SAME_FRAME = 3 * TICK  # s
MAX_FRAMES = 1_000_000


def read_box_file(
    path: Path, ego_times: Array, classes: str | None, notes: set[str]
) -> tuple[Array, Array, Detections]:
    """The camera's frame times; each box's frame, in order; and the boxes.

    The camera has its own rate. Where it leaves room for a frame, one without boxes is assumed.
    """
    table = read_table(path, ("time", "class", *CORNERS), ("score",))
    values = table.numbers(("time", *CORNERS), ("score",))
    for low, high in ("x1", "x2"), ("y1", "y2"):
        table.refuse(values[high] < values[low], high, f"give a corner beyond {low}, not a size")
    boxes, scores = columns(*(values[name] for name in CORNERS)), values["score"]
    table.refuse((scores < 0) | (scores > 1), "score", "give 0 to 1")
    if boxes.max() < 2:
        raise InputError(f"{path} has all its boxes within 2 pixels: give pixels, not shares")

    times, (start, end) = values["time"], ego_times[[0, -1]]
    inside = (times > start - TICK) & (times < end + TICK)
    if not inside.any():
        table.refuse(~inside, "time", f"use the tracks' clock, which runs {start:.2f} to {end:.2f}")
    if not inside.all():
        notes.add("boxes from before or after the ego's track were left out")
    labels = labels_in(table, inside, classes, notes)
    order = np.lexsort((*boxes.T, times))
    order = order[inside[order]]
    found, times = Detections(boxes, np.nan_to_num(scores, nan=1.0), labels)[order], times[order]

    stamps = times[np.diff(times, prepend=-np.inf) > SAME_FRAME]
    period = period_of(stamps if len(stamps) > 2 else ego_times)
    if (end - start) / (period := max(period, SAME_FRAME)) > MAX_FRAMES:
        raise InputError(f"{path} is over the limit of {MAX_FRAMES:,} frames: split it by time")
    before = stamps[0] - period * np.arange((stamps[0] - start + TICK) // period, 0, -1)
    after = stamps[-1] + period * np.arange(1, (end - stamps[-1] + TICK) // period + 1)
    stamps = np.concatenate([before, subdivided(stamps, period), after])
    return stamps, stamps.searchsorted(times, "right") - 1, found
