"""Collision alerts: how many come in time, and how many come for nothing.

    python -m benchmarks.alerts [RECORDED ...] [--scenarios 200]

The ego drives through generated scenarios without braking. Recorded drives must hold no near-miss.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.closed_loop import DRIVEN, VEHICLE, scenario_of
from benchmarks.tables import print_table
from risk_tube_ros.drives.excerpts import ExcerptSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation.runs import model_of
from risk_tube_ros.events.search import search
from risk_tube_ros.simulation.sensor import Sensor, random_camera
from risk_tube_ros.simulation.world import World
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.tubes.pipeline import Pipeline

SEED = 350
EARLIEST = 3.0  # s before an impact at which an alert counts for it
LEADS = 0.5, 1.0  # s
WIDE = 1.0  # m of clearance


def _driven(index: int) -> tuple[float, float, bool]:
    """The first alert's lead, or NaN without an impact ahead; the least clearance; any alert."""
    world, rng = World(scenario_of(index, SEED)), np.random.default_rng([SEED, index, 1])
    sensor, pipeline = Sensor(rng, world, random_camera(rng)), Pipeline(VEHICLE, model_of(VEHICLE))
    alerts, least = [], np.inf
    while world.time < DRIVEN and least > 0:
        if world.tick % 2 == 0:
            tubes = pipeline.process(sensor.look()[0]).tubes
            alerts += [world.time] * bool(tubes and tubes.alert.any())
        world.step(world.wish, VEHICLE.braking)
        clearances, ahead = world.clearances()
        least = clearances.min(initial=least)
    lead = max((world.time - each for each in alerts if world.time - each < EARLIEST), default=0)
    hit = (ahead & (clearances <= 0)).any() and world.speed > 0.5
    return lead if hit else np.nan, least, bool(alerts)


def _events(path: Path) -> int:
    return len(search(ExcerptSettings(), False, False, path).events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorded", type=Path, nargs="*")
    parser.add_argument("--scenarios", type=int, default=200)
    options = parser.parse_args()
    leads, least, alerted = np.array(
        list(in_parallel(_driven, range(options.scenarios), "driving"))
    ).T
    leads = leads[np.isfinite(leads)]
    cases = {f"Impacts with an alert at least {each:g} s before": leads >= each for each in LEADS}
    cases[f"Scenarios with an alert where something passes within {WIDE:g} m"] = alerted[
        (least > 0) & (least < WIDE)
    ]
    cases["And where nothing does"] = alerted[least >= WIDE]
    rows = [(name, f"{flags.sum():.0f} of {len(flags)}") for name, flags in cases.items()]
    for folder in options.recorded:
        counts = list(in_parallel(_events, find_drives([folder], "test"), folder.name))
        rows.append((f"Events on {len(counts)} recorded drives, {folder.name}", str(sum(counts))))
    print_table(["", "Count"], rows)


if __name__ == "__main__":
    main()
