"""The ego obeys the governor through unseen scenarios, with each method's states in turn.

python -m benchmarks.closed_loop [METHOD ...] [--scenarios 500] [--seed 210]
python -m benchmarks.closed_loop --metadrive PYTHON [--scenarios 500]

--braking and --reaction-time are both what the vehicle does and what its settings say.
"""

import argparse
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from scipy.special import expit

from benchmarks import baselines
from benchmarks.baselines import Baseline
from benchmarks.methods import marginal_quantiles
from benchmarks.tables import print_table, ratio_cell
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_of, raw_outcomes
from risk_tube_ros.geometry.risk import HORIZON, true_risks
from risk_tube_ros.planning.governor import Governor, hazards_of
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.settings import DetectorSettings, GovernorSettings, TubeSettings
from risk_tube_ros.simulation.generate import generated_drive, random_scenario
from risk_tube_ros.simulation.sensor import Sensor, random_camera
from risk_tube_ros.simulation.world import HALF_WIDTH, NOSE, TAIL, Scenario, World
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel, progress
from risk_tube_ros.tubes.pipeline import Pipeline

SEED = 210
TICK = 0.05  # s; the camera takes every other tick
VEHICLE = TubeSettings(braking=7.0, reaction_time=0.15)
DRIVEN = 13.0  # s; the rest of a scenario says whether a braking was needed
NEAR_MISS = 0.3  # m
BRAKING, SLOWED = 2.0, 1.0  # m/s lost within a second, and m/s below the wished speed
RULES = {
    "distance under 10 m": baselines.by_distance,
    "time to collision under 3 s": baselines.by_time_to_collision,
    "hard decisions": baselines.by_hard_decision,
}
METHODS = "no braking", "ideal driver", *RULES, "marginal", "default"
CALIBRATION_DRIVES = 30  # for `marginal`
HEADERS = "Collisions", "Near misses", "Needless brakings", "s per km"


class Governed:
    """The product: a pipeline, and the governor behind it."""

    def __init__(self, pipeline: Pipeline, look: Callable[[], Frame]) -> None:
        self.pipeline, self._look = pipeline, look
        self.governor = Governor(GovernorSettings(max_speed=90))

    def __call__(self, world: World) -> float:
        if not world.tick:  # the drive is under way
            self.governor.limit = self.governor.limit._replace(speed=world.speed)
        result = self.pipeline.process(self._look())
        return self.governor.update(result, hazards_of(result.tubes), 2 * TICK).speed


class Ideal:
    """Knows the route, and the true future of whatever its camera has once had in plain view."""

    def __init__(self, world: World, sensor: Sensor, vehicle: TubeSettings) -> None:
        self._sensor, self._vehicle = sensor, vehicle
        self._known = np.zeros(len(world.scenario.actors), bool)

    def __call__(self, world: World) -> float:
        self._known |= ~self._sensor.look()[2]
        coming = slice(world.tick, world.tick + round(HORIZON / TICK))
        begins, ends, side = (each[self._known, coming] for each in world.scenario.on_route)
        times = np.arange(begins.shape[1]) * TICK
        begins, ends = begins - world.progress - NOSE, ends - world.progress + TAIL
        in_the_way = (side < HALF_WIDTH + NEAR_MISS) & (ends > times * world.speed - 2)
        in_the_way &= begins[:, :1] > -NOSE
        # The highest speed from which planned braking stays short of each place, until it is free.
        room, braking = np.maximum(begins - 2, 0), GovernorSettings().planned_braking
        delay = self._vehicle.reaction_time + 2 * TICK
        stopping = np.sqrt((braking * delay) ** 2 + 2 * braking * room) - braking * delay
        slowing = (room + braking * (times - delay).clip(0) ** 2 / 2) / np.maximum(times, TICK)
        speeds = np.where(stopping < braking * (times - delay), stopping, slowing)
        return float(speeds[in_the_way].min(initial=np.inf))


def driver(
    name: str, world: World, sensor: Sensor, vehicle: TubeSettings, quantiles: Array
) -> Callable[[World], float]:
    """A function from the world to a speed limit."""
    if name == "no braking":
        return lambda _: np.inf
    if name == "ideal driver":
        return Ideal(world, sensor, vehicle)
    model = model_of(vehicle)
    if name != "default":
        rule = RULES.get(name) or partial(baselines.by_marginal_quantiles, quantiles)
        vehicle = vehicle.model_copy(update={"phantoms": False, "online": False, "hold": 0})
        model = Baseline(model, rule)
    return Governed(Pipeline(vehicle, model), lambda: sensor.look()[0])


def drive(world: World, limit_for: Callable[[World], float], vehicle: TubeSettings) -> list[float]:
    """Collision, near miss, needless brakings, and metres driven."""
    commands, limit = deque[tuple[float, float]](), np.inf
    touched, crashed, close = np.zeros(len(world.scenario.actors), bool), False, False
    brakings, braking, speeds = [], False, deque([world.speed], round(1 / TICK) + 1)

    while world.time < DRIVEN:
        if world.tick % 2 == 0:
            commands.append((world.time + vehicle.reaction_time, limit_for(world)))
        while commands and commands[0][0] <= world.time + 1e-6:
            limit = commands.popleft()[1]
        world.step(min(world.wish, limit), vehicle.braking)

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
        not true_risks(world.trajectory, sightings, max(time, 0), vehicle) for time in brakings
    )
    return [crashed, close and not crashed, needless, metres]


def scenario_of(index: int, seed: int = SEED, hard_cases: bool = False) -> Scenario:
    return random_scenario(np.random.default_rng([seed, index]), TICK, hard_cases=hard_cases)


def simulated(
    options: argparse.Namespace, methods: Sequence[str], quantiles: Array, index: int
) -> Array:
    scenario, rows = scenario_of(index, options.seed, options.hard_cases), []
    vehicle = TubeSettings(braking=options.braking, reaction_time=options.reaction_time)
    for name in methods:
        world, rng = World(scenario), np.random.default_rng([options.seed, index, 1])
        sensor = Sensor(rng, world, random_camera(rng))
        rows.append(drive(world, driver(name, world, sensor, vehicle, quantiles), vehicle))
    return np.array(rows, float)


def measured(
    options: argparse.Namespace, methods: Sequence[str], quantiles: Array
) -> Iterator[list[str]]:
    """Each method's row of the table."""
    work, drives = partial(simulated, options, methods, quantiles), options.scenarios
    results = np.array(list(in_parallel(work, range(drives), "driving")))
    each, index = np.ones(drives), np.arange(drives)
    for name, (*counts, metres) in zip(methods, results.transpose(1, 2, 0), strict=True):
        yield [
            name,
            *(ratio_cell((count, each / 100), index, 1) for count in counts),
            ratio_cell((each * DRIVEN, metres / 1000), index, 0),
        ]


def _calibration_rows(index: int) -> Outcomes | None:
    settings = TubeSettings(phantoms=False)
    return raw_outcomes(generated_drive([SEED + 1, index]), settings, model_of(settings))


def rendered(python: str, count: int) -> None:
    """The first scenarios that end in a collision without braking, through MetaDrive and DETR."""
    from tools.render import CAMERA, renderer

    detector, lines = Detector(DetectorSettings()), []
    with renderer(python) as camera:

        def look(world: World) -> Frame:
            image = camera.look(world)
            return Frame(round(world.time * NANO), CAMERA, detector.detect(image), world.ego)

        scenarios = ((index, scenario_of(index)) for index in range(10_000))
        crashing = (
            each for each in scenarios if drive(World(each[1]), lambda _: np.inf, VEHICLE)[0]
        )
        for index, scenario in progress(islice(crashing, count), "rendering", count, "drives"):
            camera.stage(scenario, index)
            world = World(scenario)
            outcome = drive(world, Governed(Pipeline(VEHICLE), partial(look, world)), VEHICLE)
            hazards = ", ".join(scenario.hazards.values())
            lines.append([index, hazards, *(round(float(each)) for each in outcome)])
    print_table(["Scenario", "Hazards", "Collision", "Near miss", "Needless", "Metres"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--scenarios", type=int, default=500)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--hard-cases", action="store_true", help="with the generator's too")
    parser.add_argument("--braking", type=float, default=VEHICLE.braking)
    parser.add_argument("--reaction-time", type=float, default=VEHICLE.reaction_time)
    parser.add_argument("--metadrive", help="the interpreter of MetaDrive's environment")
    options = parser.parse_args()
    if options.metadrive:
        rendered(options.metadrive, options.scenarios)
        return
    methods, quantiles = options.methods or METHODS, np.zeros(0)
    if unknown := set(methods) - set(METHODS):
        parser.error(f"{unknown} is not among {METHODS}")
    if "marginal" in methods:
        parts = in_parallel(_calibration_rows, range(CALIBRATION_DRIVES), "calibrating")
        rows = Outcomes.join(list(filter(None, parts)))
        quantiles = marginal_quantiles(expit(rows.logits), rows)
    title = f"On {options.scenarios} scenarios of seed {options.seed}"
    print_table([title, *HEADERS], measured(options, methods, quantiles))


if __name__ == "__main__":
    main()
