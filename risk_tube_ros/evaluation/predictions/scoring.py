"""The outcomes of given tubes on a labelled drive, and what did not fit between the two."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from risk_tube_ros.conformal.buffer_zones import Group
from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.drawing.overlay import scale_of
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.evaluation.labels import NOBODY, TRACKED_IOU, UNKNOWN, Labels
from risk_tube_ros.evaluation.misses import Miss, WorstMiss
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.predictions.files import listed
from risk_tube_ros.evaluation.predictions.lines import TUBE, Line
from risk_tube_ros.evaluation.runs import labelled_drive, labelled_windows, with_plan
from risk_tube_ros.geometry.boxes import match
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.simulation.planners import PlanKind
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

TOLERANCE = 0.006  # s between a line's stamp and its frame's, so that two decimals will do
FEW_ON_OBJECTS = 0.25  # of the tubes; with fewer, the boxes are probably in other pixels
COUNTS = (
    "frames", "missing_frames", "lines", "stray_lines", "repeated_lines", "tubes",
    "tubes_on_objects",
)  # fmt: skip
NO_TUBES = np.zeros(0, TUBE)


class Measured(NamedTuple):
    rows: Outcomes | None
    miss: Miss | None
    counts: Counter[str]  # by COUNTS
    first_stray: Line | None  # whose stamp fits no frame


def measured_lines(
    settings: DriveSettings, plan: PlanKind, job: tuple[Path, Sequence[Line]]
) -> Measured:
    """A frame without a line has no tubes. Our tracker runs too, for constant velocity."""
    path, lines = job[0], sorted(job[1], key=lambda line: line.stamp)
    stamps, frames = np.array([line.stamp for line in lines]), list[float]()

    def noted(frame: Frame) -> Frame:
        frames.append(frame.stamp)
        return frame

    drive = with_plan(labelled_drive(path, settings, False, hindsight=False), plan)
    counts, parts, worst = Counter[str](), [], WorstMiss(drive.name)
    for window, labels in labelled_windows(drive.mapped(noted), settings, None, spacing=0):
        (at,), frame = _nearest(stamps, np.array([window.now.stamp])), window.now.frame.source
        tubes = lines[at].tubes if at >= 0 else NO_TUBES
        rows, on_objects = _outcomes(drive.name, window.now, labels, tubes)
        parts.append(rows)
        worst.add(frame, rows, labels.boxes, partial(_picture, frame, tubes))
        counts.update(frames=1, missing_frames=int(at < 0))
        counts.update(tubes=int(np.sum(~tubes["phantom"])), tubes_on_objects=on_objects)

    own = _nearest(np.sort(frames), stamps)
    strays, taken = np.flatnonzero(own < 0), len(np.unique(own[own >= 0]))
    counts.update(lines=len(lines), stray_lines=len(strays))
    counts.update(repeated_lines=len(lines) - len(strays) - taken)
    if frames and len(strays) > len(lines) / 2 and taken < len(frames) / 2:
        raise InputError(
            f"{len(strays)} of the {len(lines)} stamps in {lines[0].file} fit no frame of {path}. "
            f"They run from {stamps[0]:.3f} to {stamps[-1]:.3f}, and its {len(frames)} frames from "
            f"{min(frames):.3f} to {max(frames):.3f}: give the stamps of `risk-tube run`, in s"
        )
    stray = min((lines[at] for at in strays), key=lambda line: line.number, default=None)
    return Measured(Outcomes.join(parts) if parts else None, worst.pictured(), counts, stray)


def remarks(drives: Sequence[Path], results: Sequence[Measured]) -> Iterator[str]:
    """For the user, on all that did not fit."""
    total = totals(results)
    if missing := total["missing_frames"]:
        lacking = [
            f"{drive} ({count})"
            for drive, each in zip(drives, results, strict=True)
            if (count := each.counts["missing_frames"])
        ]
        yield (
            f"Warning: {missing} of the {total['frames']} measured frames have no line, so their "
            f"risks count as misses. They are in {listed(lacking)}."
        )
    if stray := next(filter(None, (each.first_stray for each in results)), None):
        yield (
            f"Left out {total['stray_lines']} lines whose stamps are not within "
            f"{TOLERANCE * 1000:g} ms of a frame's, such as line {stray.number} of {stray.file}."
        )
    if repeated := total["repeated_lines"]:
        yield f"Left out {repeated} lines for frames that had one already: give one line a frame."
    if total["tubes_on_objects"] < FEW_ON_OBJECTS * total["tubes"]:
        yield (
            f"Warning: only {total['tubes_on_objects']} of {total['tubes']} tubes lie on a "
            "labelled object. Boxes must be x1, y1, x2, y2 in the pixels of the drive's own images."
        )


def totals(results: Sequence[Measured]) -> dict[str, int]:
    return {name: sum(each.counts[name] for each in results) for name in COUNTS}


def _nearest(among: Array, stamps: Array) -> Array:
    """For each stamp, the index of the first of the nearest in the sorted `among`, or else -1."""
    edged = np.concatenate([[-np.inf], among, [np.inf]])
    after = edged.searchsorted(stamps)
    nearest = edged[after - (stamps - edged[after - 1] <= edged[after] - stamps)]
    return np.where(np.abs(nearest - stamps) <= TOLERANCE, among.searchsorted(nearest), -1)


def _outcomes(drive: str, now: Scene, labels: Labels, tubes: Array) -> tuple[Outcomes, int]:
    """One frame's rows, and how many tubes lie on an object. Each of the others gets a new row."""
    seen, real = np.flatnonzero(labels.in_view), np.flatnonzero(~tubes["phantom"])
    partners = match(labels.boxes[seen], tubes["box"][real], TRACKED_IOU)
    row_of = np.full(len(tubes), -1)
    row_of[real[partners[partners >= 0]]] = seen[partners >= 0]
    strays = np.flatnonzero(row_of < 0)
    row_of[strays] = len(labels) + np.arange(len(strays))

    rows = Outcomes.unscored(drive, now, Labels.join([labels, Labels.of_nobody(len(strays))]))
    rows = replace(rows, tube_scores=np.full(rows.truth.shape, -np.inf))
    rows.tracks[:] = NOBODY
    rows.tracks[row_of], rows.phantom[row_of] = tubes["id"], tubes["phantom"]
    rows.states[row_of], rows.tube_scores[row_of] = tubes["states"], tubes["scores"]
    rows.groups[rows.phantom] = Group.PHANTOM
    # Nothing is known of a given tube on no object. So that the parts compare, nor of our tracks.
    unseen = ~rows.in_view
    rows.kinds[unseen], rows.categories[unseen], rows.ranges[unseen] = UNKNOWN, UNKNOWN, np.nan
    return rows, len(tubes) - len(strays)


def _picture(frame: Frame, tubes: Array) -> Array:
    assert frame.camera is not None
    scale = scale_of(frame.camera)
    size = [max(round(side * scale), 1) for side in (frame.camera.width, frame.camera.height)]
    blank = np.full((1, 1, 3), palette.GRID[::-1], np.uint8)
    picture = cv2.resize(frame.image() if frame.image else blank, size)
    for tube in tubes:
        colour = palette.tube_colour(tube["states"].max(), tube["phantom"])
        pen.rectangle(picture, tube["box"] * scale, colour, 2)
    return picture
