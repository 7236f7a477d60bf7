"""Does somebody who steps out have a tube 1 s before they can first be seen?

python -m benchmarks.phantoms [--scenarios 600]
"""

import argparse

import numpy as np
from tabulate import tabulate

from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.processes import in_parallel
from risk_tube_ros.core.risk import TICK, true_risks
from risk_tube_ros.core.settings import TubeSettings
from risk_tube_ros.evaluation.measure import model_named
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.simulation.hazards import HAZARDS, hidden_pedestrian, hidden_vehicle
from risk_tube_ros.tubes.pipeline import Pipeline
from risk_tube_ros.tubes.result import Tubes

SEED, LEAD = 320, 1.0
SUBJECT = 1  # the id of a hazard's first actor
REACH = 6.0  # m between a tube and the person that it is taken to be on
HEADERS = "covered", "no further away", "at their place", "steps in that tube", "true steps"


def _pipeline(phantoms: bool) -> Pipeline:
    return Pipeline(TubeSettings(phantoms=phantoms), model_named("kinematic"))


def warned(index: int) -> tuple[bool, list[list[float]]] | None:
    """Whether somebody who steps out was never seen before; HEADERS with phantoms and without."""
    hazard = hidden_vehicle if index % 8 == 7 else hidden_pedestrian
    drive = generated_drive([SEED, index], [hazard])
    assert drive.truth is not None
    truth, frames = drive.truth(), list(drive.frames())
    own = truth.sightings.ids == SUBJECT
    times = truth.sightings.times[own]
    # They step out when they come into sight after having been hidden for at least 1.5 s.
    seen = np.append(-0.1, times[~truth.hidden[own]])
    emerging = [at for at, gap in zip(seen[1:], np.diff(seen), strict=True) if gap > LEAD + 0.5]
    earlier = [frame for frame in frames if emerging and frame.stamp < emerging[-1] - LEAD + TICK]
    too_fast = truth.ego.speeds.max() > HAZARDS[hazard][1]  # the generator stages none there
    if not earlier or earlier[-1].ego is None or too_fast:
        return None
    stamp = earlier[-1].stamp
    if (steps := true_risks(truth.ego, truth.sightings, stamp, 1.8).get(SUBJECT)) is None:
        return None

    place = truth.ego_at(stamp).to_local(np.interp(stamp, times, truth.sightings.centres[own]))
    results = ([*map(_pipeline(phantoms).process, earlier)][-1] for phantoms in (True, False))
    unseen = emerging[-1] == seen[1]
    return unseen, [_judged(result.tubes, steps, place) for result in results]


def _judged(tubes: Tubes, steps: Array, place: complex) -> list[float]:
    """One phantom stands for a whole row, so it counts wherever it is."""
    tubes, slack = tubes[(tubes.states[:, steps] > 0).all(1)], REACH + 0.15 * abs(place)
    there = (np.abs(tubes.position - place) < slack) & (tubes.phantom | (tubes.label == "person"))
    covering = tubes[there | tubes.phantom]
    binds = (np.abs(covering.position) < abs(place) + slack).any()
    length = (covering.states > 0).sum(1).min() if covering else np.nan
    return [bool(covering), binds, there.any(), length, steps.sum()]


def phantom_steps(index: int) -> tuple[int, int]:
    """And frames, in a scene without hazards."""
    results = list(map(_pipeline(True).process, generated_drive([SEED + 1, index], []).frames()))
    return sum(int((each.tubes.states[each.tubes.phantom] > 0).sum()) for each in results), len(
        results
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=int, default=600)
    count = parser.parse_args().scenarios
    cases = list(filter(None, in_parallel(warned, range(count), "stepping out")))
    groups = {
        "never seen before": [figures for unseen, figures in cases if unseen],
        "also those who were hidden again": [figures for _, figures in cases],
    }
    lines = [
        [name, len(group), phantoms, *figures]
        for name, group in groups.items()
        for phantoms, figures in zip(("on", "off"), np.nanmean(group, 0), strict=True)
    ]
    print(tabulate(lines, ["road users", "", "phantoms", *HEADERS], "github", floatfmt=".3f"))
    steps, frames = np.sum(list(in_parallel(phantom_steps, range(count // 6), "harmless")), 0)
    print(f"\nPhantom steps per frame in harmless scenes: {steps / frames:.2f}")


if __name__ == "__main__":
    main()
