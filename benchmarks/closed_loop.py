"""The ego obeys the governor through unseen scenarios, with each method's states in turn.

python -m benchmarks.closed_loop [--scenarios 500] [--metadrive PYTHON]
"""

import argparse
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit
from tabulate import tabulate

from benchmarks import baselines
from benchmarks.baselines import Baseline
from benchmarks.methods import marginal_quantiles
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.report import figure
from risk_tube_ros.evaluation.runs import model_named, raw_outcomes
from risk_tube_ros.evaluation.summary import figures
from risk_tube_ros.geometry.risk import true_risks
from risk_tube_ros.health.status import Status
from risk_tube_ros.planning.governor import Governor, hazards_of
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.settings import DetectorSettings, GovernorSettings, TubeSettings
from risk_tube_ros.simulation.generate import generated_drive, random_scenario
from risk_tube_ros.simulation.sensor import Sensor, random_camera
from risk_tube_ros.simulation.world import Scenario, World
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel, progress
from risk_tube_ros.tubes.pipeline import Pipeline

SEED = 210
TICK, DELAY = 0.05, 0.15  # s; the camera takes every other tick
DRIVEN = 13.0  # s; the rest of a scenario says whether a braking was needed
NEAR_MISS = 0.3  # m
BRAKING, SLOWED = 2.0, 1.0  # m/s lost within a second, and m/s below the wished speed


def pipelines(quantiles: Array) -> dict[str, Pipeline | None]:
    network = model_named("kinematic")
    plain = TubeSettings(phantoms=False, online=False, hold=0)
    rules = {
        "distance under 10 m": baselines.by_distance,
        "time to collision under 3 s": baselines.by_time_to_collision,
        "hard decisions": baselines.by_hard_decision,
        "marginal": partial(baselines.by_marginal_quantiles, quantiles),
    }
    others = {name: Pipeline(plain, Baseline(network, rule)) for name, rule in rules.items()}
    return {"no braking": None, **others, "default": Pipeline(model=network)}


def drive(world: World, look: Callable[[], Frame], pipeline: Pipeline | None) -> list[float]:
    """Collision, near miss, needless brakings, and metres driven."""
    governor = Governor(GovernorSettings(max_speed=90))
    governor.limit = governor.limit._replace(speed=world.speed)  # the drive is under way
    commands, limit = deque[tuple[float, float]](), np.inf
    touched, crashed, close = np.zeros(len(world.scenario.actors), bool), False, False
    brakings, braking, speeds = [], False, deque([world.speed], round(1 / TICK) + 1)

    while world.time < DRIVEN:
        if pipeline and world.tick % 2 == 0:
            result = pipeline.process(look())
            hazards = hazards_of(result.tubes)
            # Every method would crawl alike past the camera's range, so the status is left out.
            new = governor.update(Status.OK, result.ego_speed, result.corridor, hazards, 2 * TICK)
            commands.append((world.time + DELAY, new.speed))
        while commands and commands[0][0] <= world.time + 1e-6:
            limit = commands.popleft()[1]
        world.step(min(world.wish, limit))

        speeds.append(world.speed)
        slowed = world.speed < world.wish - SLOWED and limit < world.wish
        if slowed and not braking and max(speeds) - world.speed > BRAKING:
            brakings.append(world.time - TICK * (len(speeds) - 1 - np.argmax(speeds)))
            braking = True
        braking &= slowed
        # Scripted actors also run into a standing ego, or into its side. That is not its fault.
        clearances, ahead = world.clearances()
        culpable = ahead & ~touched & (world.speed > 0.5)
        crashed |= (culpable & (clearances < 0)).any()
        close |= (culpable & (clearances < NEAR_MISS)).any()
        touched |= clearances < 0

    metres, sightings = world.progress, world.scenario.sightings()
    while not world.over:
        world.step(world.drivers_speed())
    needless = sum(
        not true_risks(world.trajectory, sightings, max(time, 0), TubeSettings())
        for time in brakings
    )
    return [crashed, close and not crashed, needless, metres]


def scenario_of(index: int) -> Scenario:
    return random_scenario(np.random.default_rng([SEED, index]), TICK)


def simulated(quantiles: Array, index: int) -> Array:
    scenario, rows = scenario_of(index), []
    for pipeline in pipelines(quantiles).values():
        world, rng = World(scenario), np.random.default_rng([SEED, index, 1])
        sensor = Sensor(rng, world, random_camera(rng))
        rows.append(drive(world, lambda sensor=sensor: sensor.look()[0], pipeline))
    return np.array(rows, float)


def _calibration_rows(index: int) -> Outcomes | None:
    settings = TubeSettings(phantoms=False)
    return raw_outcomes(generated_drive([SEED + 1, index]), settings, model_named(settings.model))


def rendered(python: str, count: int) -> None:
    """The first scenarios that end in a collision without braking, through MetaDrive and DETR."""
    from tools.render import CAMERA, renderer

    detector, lines = Detector(DetectorSettings()), []
    with renderer(python) as camera:

        def look(world: World) -> Frame:
            return Frame(
                round(world.time * NANO), CAMERA, detector.detect(camera.look(world)), world.ego
            )

        scenarios = ((index, scenario_of(index)) for index in range(10_000))
        crashing = (pair for pair in scenarios if drive(World(pair[1]), Frame, None)[0])
        for _, (index, scenario) in zip(
            progress(range(count), "rendering", count, "drives"), crashing, strict=False
        ):
            camera.stage(scenario, index)
            world = World(scenario)
            lines.append(
                [
                    index,
                    ", ".join(scenario.hazards.values()),
                    *drive(world, partial(look, world), Pipeline()),
                ]
            )
    print(
        tabulate(
            lines, ["scenario", "hazards", "collision", "near miss", "needless", "metres"], "github"
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=int, default=500)
    parser.add_argument("--metadrive", help="the interpreter of MetaDrive's environment")
    options = parser.parse_args()
    if options.metadrive:
        rendered(options.metadrive, options.scenarios)
        return
    rows = Outcomes.join(
        list(filter(None, in_parallel(_calibration_rows, range(60), "calibrating")))
    )
    quantiles = marginal_quantiles(expit(rows.logits), rows)
    results = np.array(
        list(in_parallel(partial(simulated, quantiles), range(options.scenarios), "driving"))
    )

    each, lines = np.ones(len(results)), []
    for name, (crashes, close, needless, metres) in zip(
        pipelines(quantiles), results.transpose(1, 2, 0), strict=True
    ):
        ratios: metrics.Ratios = {
            "collisions": (crashes, each / 100),
            "near misses": (close, each / 100),
            "needless brakings": (needless, each / 100),
            "s per km": (each * DRIVEN, metres / 1000),
        }
        lines.append([name, *map(figure, figures(ratios, np.arange(len(results))).values())])
    print(tabulate(lines, ["per 100 scenarios", *ratios], "github"))


if __name__ == "__main__":
    main()
