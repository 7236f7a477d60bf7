"""Does somebody who steps out have a tube 1 s before they can first be seen?

python -m benchmarks.phantoms [--scenarios 300]
"""

import argparse
from functools import partial

import numpy as np
from tabulate import tabulate

from risk_tube_ros.core.processes import in_parallel
from risk_tube_ros.core.risk import TICK, true_risks
from risk_tube_ros.core.settings import TubeSettings
from risk_tube_ros.evaluation.measure import model_named
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.simulation.hazards import HAZARDS, hidden_pedestrian, hidden_vehicle
from risk_tube_ros.tubes.pipeline import Pipeline

SEED, LEAD = 310, 1.0
SUBJECT = 1  # the id of a hazard's first actor
REACH = 6.0  # m between a tube and the person that it is taken to be on


def _pipeline(phantoms: bool) -> Pipeline:
    return Pipeline(TubeSettings(phantoms=phantoms), model_named("kinematic"))


def warned(phantoms: bool, index: int) -> tuple[bool, bool] | None:
    """Whether any phantom, and whether a tube at the right place, holds the true steps."""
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

    *_, result = map(_pipeline(phantoms).process, earlier)
    assert result and result.tubes is not None
    place = truth.ego_at(stamp).to_local(np.interp(stamp, times, truth.sightings.centres[own]))
    tubes = result.tubes[(result.tubes.states[:, steps] > 0).all(1)]
    there = (np.abs(tubes.position - place) < REACH + 0.15 * abs(place)) & (
        tubes.phantom | (tubes.label == "person")
    )
    return bool(tubes.phantom.any() or there.any()), bool(there.any())


def phantom_steps(index: int) -> tuple[int, int]:
    """And frames, in a scene without hazards."""
    results = list(map(_pipeline(True).process, generated_drive([SEED + 1, index], []).frames()))
    return sum(int((each.tubes.states[each.tubes.phantom] > 0).sum()) for each in results), len(
        results
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=int, default=300)
    count, lines = parser.parse_args().scenarios, []
    for phantoms in True, False:
        cases = list(
            filter(None, in_parallel(partial(warned, phantoms), range(count), "stepping out"))
        )
        lines.append(["with phantoms" if phantoms else "without", len(cases), *np.mean(cases, 0)])
    print(
        tabulate(
            lines,
            ["", "road users", "interval covered", "and at their place"],
            "github",
            floatfmt=".3f",
        )
    )
    steps, frames = np.sum(list(in_parallel(phantom_steps, range(count // 3), "harmless")), 0)
    print(f"\nPhantom steps per frame in harmless scenes: {steps / frames:.2f}")


if __name__ == "__main__":
    main()
