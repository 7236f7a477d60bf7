"""Online updates under late, rare and correlated labels: quantile tracking against SAOCP.

    python -m benchmarks.online [RECORDED_DRIVES] [--pool 90]

For each shift, a pool of drives is generated and halved at random, several times. Each half is a
stream to learn from, and the thresholds that it ends with are measured on the other half.
Recorded drives are one stream, which is measured as it passes.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import radians
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.generated import has_odometry, shipped_calibration
from benchmarks.saocp import Saocp
from benchmarks.tables import COVERAGE_HEADERS, coverage_cells, print_table
from risk_tube_ros.conformal.buffer_zones import CELLS, BufferZones, nonconformity
from risk_tube_ros.conformal.hindsight import trusted
from risk_tube_ros.conformal.online import Learner, OnlineState, OnlineThresholds, Source
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.evaluation.labels import NOBODY, Labeller
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import WARM_UP, labelled_drive, model_of, windows
from risk_tube_ros.geometry.risk import (
    HORIZON,
    PATH_SECONDS,
    STEP,
    STEPS,
    TICK,
    Sightings,
    Trajectory,
    true_risks,
)
from risk_tube_ros.simulation import hazards
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.simulation.sensor import Sensor
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel

SEED, HALVINGS = 100, 4
SETTINGS = DriveSettings(phantoms=False)
DELAY = round(PATH_SECONDS / STEP)  # labelled frames
TOP = 8.0  # SAOCP tracks TOP - score, within [0, 2 * TOP + 4]


def _noisier(sensor: Sensor) -> None:
    sensor.jitter = 0.06


def _pitched(sensor: Sensor) -> None:
    sensor.pitch_error += radians(2)


ERRATIC = [hazards.cut_in, hazards.oncoming_turn, hazards.crossing_vehicle, hazards.pull_out]
SHIFTS: dict[str, dict[str, Any]] = {
    "None": {},
    "Noisier boxes": {"adjust": _noisier},
    "Camera pitched by 2°": {"adjust": _pitched},
    "Erratic traffic": {"hazards": ERRATIC},
}


class Risks(NamedTuple):
    """One frame's risky tracks, by one source of labels."""

    ids: Array  # unique across drives
    cells: tuple[Array, Array]
    scores: Array  # the highest lower threshold that covers each

    @classmethod
    def of(cls, rows: Outcomes) -> "Risks":
        rows = rows[rows.risky & (rows.tracks != NOBODY)]
        scores = -nonconformity(rows.tube_scores, rows.truth)
        return cls((rows.drives << 31) + rows.tracks, (rows.categories, rows.groups), scores)


class Labelled(NamedTuple):
    """One frame in each STEP."""

    rows: Outcomes
    feedback: Risks
    hindsight: Risks


class Frozen:
    def __init__(self, zones: BufferZones) -> None:
        self.zones = zones

    def learn(self, frame: Labelled) -> None:
        """Frozen thresholds ignore their labels."""


class Tracking(Frozen):
    """The product's update."""

    def __init__(self, source: Source, zones: BufferZones) -> None:
        self.zones = self._calibrated = zones
        self._source, self._learner = source, Learner(source)
        self._thresholds = OnlineThresholds(OnlineState(model_hash="", calibration_hash=""))

    def learn(self, frame: Labelled) -> None:
        ids, cells, scores = frame.feedback if self._source is Source.FEEDBACK else frame.hindsight
        excess = (scores < self.zones.lower[cells]) - (1 - SETTINGS.coverage)
        self._learner.learn(self._thresholds, ids, cells, excess, STEP)
        self.zones = self._thresholds.apply(self._calibrated)


class Betting(Frozen):
    def __init__(self, zones: BufferZones) -> None:
        self.zones = zones
        self._cells = {
            cell: Saocp(SETTINGS.coverage, 2 * TOP + 4, TOP - zones.lower[cell])
            for cell in np.ndindex(CELLS)
        }

    def learn(self, frame: Labelled) -> None:
        for *cell, score in zip(*frame.feedback.cells, frame.feedback.scores, strict=True):
            self._cells[tuple(cell)].update(np.clip(TOP - score, 0, 2 * TOP + 4))
        radii = np.reshape([each.radius for each in self._cells.values()], CELLS)
        self.zones = replace(self.zones, lower=TOP - radii)


UPDATERS: dict[str, Callable[[BufferZones], Frozen]] = {
    "frozen": Frozen,
    "hindsight": partial(Tracking, Source.HINDSIGHT),
    "feedback": partial(Tracking, Source.FEEDBACK),
    "feedback, SAOCP": Betting,
}


def labelled_frames(drive: Drive) -> list[Labelled]:
    """Tracked once, without a plan, and labelled both by the truth and by hindsight."""
    assert drive.truth is not None
    tracked = list(windows((replace(each, plan=None) for each in drive.frames()), SETTINGS))
    scenes = [window.now for window in tracked]
    ego = Trajectory.of([now.stamp for now in scenes], [now.ego for now in scenes])
    seen = Sightings.join([now.tracks.sightings(now.stamp)[trusted(now)] for now in scenes])

    labeller, frames, last = Labeller(drive.truth(), WARM_UP), [], -np.inf
    for window, now in zip(tracked, scenes, strict=True):
        if now.stamp - last < STEP - TICK or not labeller.covers(now.frame.source):
            continue
        last, prediction = now.stamp, model_of(SETTINGS).predict(window)
        rows = Outcomes.of(drive.name, now, labeller.label(now), prediction)
        guessed = np.zeros((len(rows), STEPS), bool)
        if now.stamp + HORIZON < scenes[-1].stamp + TICK:
            for key, steps in true_risks(ego, seen, now.stamp, SETTINGS).items():
                guessed[rows.tracks == key] = steps
        sources = rows[rows.detected], replace(rows, truth=guessed)
        frames.append(Labelled(rows, *map(Risks.of, sources)))
    return frames


def _generated(case: tuple[str, int]) -> list[Labelled]:
    shift, index = case
    drive = generated_drive([SEED + list(SHIFTS).index(shift), index], **SHIFTS[shift])
    return labelled_frames(drive) if has_odometry(drive) else []


def _recorded(path: Path) -> list[Labelled]:
    return labelled_frames(labelled_drive(path, SETTINGS, needs_images=False, hindsight=False))


def stream(updater: Frozen, frames: Sequence[Labelled]) -> Iterator[BufferZones]:
    """The zones that each frame meets, when labels come DELAY frames late."""
    for index in range(len(frames)):
        yield updater.zones
        if index >= DELAY:
            updater.learn(frames[index - DELAY])


def _halves(pool: list[list[Labelled]]) -> Iterator[tuple[list[Labelled], Outcomes]]:
    """A stream, and the other drives. Each drive is held out equally often."""
    for rng in map(np.random.default_rng, range(HALVINGS)):
        halves = np.array_split(rng.permutation(len(pool)), 2)
        first, second = ([frame for index in half for frame in pool[index]] for half in halves)
        for learnt, other in (first, second), (second, first):
            yield learnt, Outcomes.join([frame.rows for frame in other])


def _after_shift(zones: BufferZones, pool: list[list[Labelled]]) -> list[Outcomes]:
    """For each updater, all the held-out halves."""
    halves = list(_halves(pool))
    return [
        Outcomes.join([rows.judged([*stream(make(zones), learnt)][-1]) for learnt, rows in halves])
        for make in UPDATERS.values()
    ]


def _in_passing(zones: BufferZones, frames: list[Labelled]) -> list[Outcomes]:
    """For each updater, the whole stream."""
    rows = [frame.rows for frame in frames]
    return [
        Outcomes.join(list(map(Outcomes.judged, rows, stream(make(zones), frames))))
        for make in UPDATERS.values()
    ]


def _lines(title: str, streams: int, results: list[Outcomes]) -> Iterator[list[object]]:
    """`streams` is how many the risky objects are shared among."""
    head = [title, results[0].risky_objects // streams]
    for name, rows in zip(UPDATERS, results, strict=True):
        yield [*head, name, *coverage_cells(rows)]
        head = ["", ""]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("recorded", type=Path, nargs="?")
    parser.add_argument("--pool", type=int, default=90, help="drives for each shift")
    options, lines = parser.parse_args(), []
    zones = shipped_calibration().refitted().zones(SETTINGS.coverage, Trust.NO_PLAN)
    for shift in SHIFTS:
        cases = [(shift, index) for index in range(options.pool)]
        pool = list(filter(None, in_parallel(_generated, cases, shift)))
        lines += _lines(shift, 2, _after_shift(zones, pool))
    if options.recorded:
        drives = in_parallel(_recorded, find_drives([options.recorded], "test"), "tracking")
        frames = [frame for drive in drives for frame in drive]
        lines += _lines("Recorded drives", 1, _in_passing(zones, frames))
    title = f"Shift, with {options.pool} drives generated for each"
    print_table([title, "Risky objects in a stream", "Update", *COVERAGE_HEADERS], lines)


if __name__ == "__main__":
    main()
