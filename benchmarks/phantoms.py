"""Does somebody who steps out have a tube 1 s before they can first be seen?

python -m benchmarks.phantoms [--scenarios 240]
"""

import argparse

import numpy as np

from benchmarks.tables import print_table, ratio_cell, rounded
from risk_tube_ros.drives.drive import Truth
from risk_tube_ros.evaluation.runs import model_of
from risk_tube_ros.geometry.boxes import iou
from risk_tube_ros.geometry.risk import TICK, true_risks
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.simulation.hazards import HAZARDS, hidden_pedestrian, hidden_vehicle
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.tubes.pipeline import Pipeline
from risk_tube_ros.tubes.result import Tubes

SEED, LEAD = 320, 1.0
SUBJECT, OCCLUDER = 1, 2  # the ids of a hazard's actors
OWN_BOX = 0.3  # IoU
REACH = 6.0  # m, plus 15% of the range, between a tube and the place that it is taken to be at
HEADERS = (
    *("A tube holds their true interval", "and is no further away", "and is at their place"),
    *("Steps in that tube", "True steps", "Phantom steps per frame in harmless scenes"),
)


def _pipeline(phantoms: bool) -> Pipeline:
    return Pipeline(TubeSettings(phantoms=phantoms), model_of(TubeSettings()))


def warned(index: int) -> list[list[float]] | None:
    """For somebody who steps out, with phantoms and without: the first five HEADERS, and whether
    what hides them has been detected by then."""
    hazard = hidden_vehicle if index % 8 == 7 else hidden_pedestrian
    drive = generated_drive([SEED, index], [hazard])
    assert drive.truth is not None
    truth, frames = drive.truth(), list(drive.frames())
    own = truth.sightings.ids == SUBJECT
    times = truth.sightings.times[own]
    seen = times[~truth.hidden[own]]
    earlier = [frame for frame in frames if len(seen) and frame.stamp < seen[0] - LEAD + TICK]
    too_fast = truth.ego.speeds.max() > HAZARDS[hazard][1]  # the generator stages none there
    if not earlier or earlier[-1].ego is None or too_fast:
        return None
    stamp = earlier[-1].stamp
    if (
        steps := true_risks(truth.ego, truth.sightings, stamp, TubeSettings()).get(SUBJECT)
    ) is None:
        return None

    place = truth.ego_at(stamp).to_local(np.interp(stamp, times, truth.sightings.centres[own]))
    results = ([*map(_pipeline(phantoms).process, earlier)][-1] for phantoms in (True, False))
    box = truth.boxes[truth.rows_at(stamp)][SUBJECT - 1]
    detected = any(_detects_occluder(truth, frame) for frame in earlier)
    return [[*_judged(result.tubes, steps, place, box), detected] for result in results]


def _detects_occluder(truth: Truth, frame: Frame) -> bool:
    rows = truth.rows_at(frame.stamp)
    own = truth.boxes[rows][truth.sightings.ids[rows] == OCCLUDER]
    return bool((iou(own[:, None], frame.detections.boxes) >= 0.5).any())


def _judged(tubes: Tubes, steps: Array, place: complex, box: Array) -> list[float]:
    """A tube counts if it is on the little that shows of them, or if it is the phantom, which
    stands for a whole row."""
    theirs = tubes.phantom | (iou(box, tubes.box) > OWN_BOX)
    tubes = tubes[theirs & (tubes.states[:, steps] > 0).all(1)]
    slack = REACH + 0.15 * abs(place)
    binds = (np.abs(tubes.position) < abs(place) + slack).any()
    there = (np.abs(tubes.position - place) < slack).any()
    length = (tubes.states > 0).sum(1).min() if tubes else np.nan
    return [bool(tubes), binds, there, length, steps.sum()]


def phantom_steps(index: int) -> tuple[int, int]:
    """And frames, in a scene without hazards."""
    results = list(map(_pipeline(True).process, generated_drive([SEED + 1, index], []).frames()))
    return sum(int((each.tubes.states[each.tubes.phantom] > 0).sum()) for each in results), len(
        results
    )


def _cells(cases: Array) -> list[str]:
    each, drives, steps = np.ones(len(cases)), np.arange(len(cases)), cases[:, 3]
    shares = [ratio_cell((column, each), drives) for column in cases.T[:3]]
    length = steps[np.isfinite(steps)].mean() if np.isfinite(steps).any() else np.nan
    return [*shares, rounded(length, 1), rounded(cases[:, 4].mean(), 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=int, default=240)
    count = parser.parse_args().scenarios
    cases = np.array(list(filter(None, in_parallel(warned, range(count), "stepping out"))), float)
    harmless = np.array(list(in_parallel(phantom_steps, range(count // 8 + 1), "harmless")))
    cost = ratio_cell((harmless[:, 0], harmless[:, 1]), np.arange(len(harmless)), 1)
    detected = cases[cases[:, 0, -1] > 0, 0]
    lines = (
        ["With phantoms", *_cells(cases[:, 0]), cost],
        [f"The {len(detected)} whose occluder was detected", *_cells(detected), ""],
        ["Without phantoms", *_cells(cases[:, 1]), ""],
    )
    print_table([f"{len(cases)} road users", *HEADERS], lines)


if __name__ == "__main__":
    main()
