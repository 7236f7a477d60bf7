"""Generated drives: a random scenario, driven by its own driver and seen by a random sensor."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from risk_tube_ros.drives.drive import Drive, Truth
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import PATH_SECONDS, TICK
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.sensing.frame import Frame, Plan
from risk_tube_ros.simulation.actors import Actors, random_size, standing
from risk_tube_ros.simulation.flow import flowing_traffic
from risk_tube_ros.simulation.hazards import Hazard, random_hazards
from risk_tube_ros.simulation.planners import PlanKind, Planner
from risk_tube_ros.simulation.roads import Roads, random_roads
from risk_tube_ros.simulation.sensor import Sensor, random_camera
from risk_tube_ros.simulation.traffic import traffic
from risk_tube_ros.simulation.world import HALF_WIDTH, Driver, Scenario, World
from risk_tube_ros.support.arrays import Array

DURATION = 16.0  # s
ELBOW_ROOM = 0.25  # m that ordinary traffic keeps from the ego
WATCHED = DURATION - PATH_SECONDS  # s; the rest of a scenario only supplies labels
# The world's tick in s and ticks per frame, with their share of drives.
RATES = {
    (0.1, 1): 0.7,
    (0.05, 1): 0.08,
    (1 / 30, 1): 0.02,
    (0.1, 2): 0.1,
    (0.1, 3): 0.05,
    (0.1, 5): 0.05,
}
BERTH = 0.45, 1.2  # m that a driver likes to keep from parked cars
# Shares of drives.
FLOWING, FLOWING_HAZARDS = 0.5, 0.2
BLIND, ROUTE = 0.07, 0.05
PLANS = {PlanKind.NONE: 0.66, PlanKind.DRIVEN: 0.13, PlanKind.PLANNED: 0.14, PlanKind.NAIVE: 0.07}
SIGNALLING, FORGETFUL = 0.25, 0.2  # publish their turn signal; and of manoeuvres, lack it


def random_scenario(
    rng: Generator, tick: float, hazards: Sequence[Hazard] | None = None, hard_cases: bool = True
) -> Scenario:
    """One street. `hard_cases` are long bends, unusual bodies, vehicles alongside, lorries up
    close, and a driver who steers around parked cars."""
    roads = random_roads(rng, _times(tick), hard_cases and hazards is None)
    hazards = random_hazards(rng, roads, hard_cases) if hazards is None else hazards
    return _scenario(rng, roads, hazards, traffic(rng, roads), (0.7, 1.8), hard_cases)


def flowing_scenario(rng: Generator, tick: float) -> Scenario:
    """A junction, a roundabout or a road of several lanes. The ego's speeds already keep its
    distance there."""
    roads, others = flowing_traffic(rng, _times(tick))
    hazards = random_hazards(rng, roads, True)[: int(rng.random() < FLOWING_HAZARDS)]
    return _scenario(rng, roads, hazards, others, (0.2, 0.5), True)


def _times(tick: float) -> Array:
    return np.arange(round(DURATION / tick) + 1) * tick


def _scenario(
    rng: Generator,
    roads: Roads,
    hazards: Sequence[Hazard],
    others: Iterable[Actors],
    headways: tuple[float, float],
    wide_berth: bool,
) -> Scenario:
    actors: list[Actors] = []
    subjects = {}
    for hazard in hazards:
        subjects[len(actors)] = hazard.__name__
        actors += hazard(rng, roads, rng.uniform(4, 11))
    staged = len(actors)
    distant = complex(rng.uniform(0, 100), 25)  # so that no world is empty
    actors += [
        standing(Kind.CAR, random_size(rng, Kind.CAR), roads.street, distant, 0, len(roads.times))
    ]
    driver = Driver(
        headway=rng.uniform(*headways),
        standoff=rng.uniform(0.7, 3.5),
        attentive=not staged or rng.random() > 0.15,
        overhang=rng.uniform(0, 1.8),
    )
    scenario = Scenario(roads, Actors.join([*actors, *others]), driver, subjects)

    # Ordinary traffic neither stands on the ego's route nor runs into the ego.
    ordinary = np.arange(len(scenario.actors)) >= staged
    parked = ordinary & (scenario.actors.centres[:, 0] == scenario.actors.centres[:, -1])
    room = scenario.on_route[2][:, 0] - HALF_WIDTH
    if wide_berth:
        scenario = _moved_aside(rng, scenario, parked, room)
    scenario = _without(scenario, parked & (room < (-0.5 if wide_berth else ELBOW_ROOM)))
    world, touched = World(scenario), np.zeros(len(scenario.actors), bool)
    while not world.over:
        touched |= world.clearances()[0] < ELBOW_ROOM
        world.step(world.drivers_speed())
    touched[: staged + 1] = False
    return _without(scenario, touched)


def _moved_aside(rng: Generator, scenario: Scenario, parked: Array, room: Array) -> Scenario:
    """As if the driver had kept clear of what is parked, which now leaves the ego `room`."""
    actors = scenario.actors
    _, left, tangents = scenario.roads.route.locate(actors.centres[:, 0])
    lacking = rng.uniform(*BERTH) + rng.normal(0, 0.1, len(actors)) - room
    shifts = 1j * tangents * np.sign(left) * np.logaddexp(0, 5 * lacking) / 5 * parked
    return replace(scenario, actors=replace(actors, centres=actors.centres + shifts[:, None]))


def _without(scenario: Scenario, dropped: np.ndarray) -> Scenario:
    return replace(scenario, actors=scenario.actors[~dropped])


def generated_drive(
    seed: Sequence[int],
    hazards: Sequence[Hazard] | None = None,
    adjust: Callable[[Sensor], None] | None = None,
) -> Drive:
    """The drive for a seed. `adjust` may change the sensor first."""
    rng = np.random.default_rng(seed)
    tick, stride = list(RATES)[rng.choice(len(RATES), p=list(RATES.values()))]
    flowing = hazards is None and rng.random() < FLOWING
    world = World(flowing_scenario(rng, tick) if flowing else random_scenario(rng, tick, hazards))
    sensor = Sensor(rng, world, random_camera(rng))
    if adjust:
        adjust(sensor)
    frames, truth = record(world, sensor, stride)
    frames = _as_equipped(rng, frames, truth, world.scenario.roads)
    name = "-".join(map(str, seed))
    drive = Drive(name, len(frames), lambda: iter(frames), lambda: truth, origin="generated")
    return mirrored(drive) if rng.random() < 0.5 else drive


def record(
    world: World, sensor: Sensor, stride: int, watched: float = WATCHED
) -> tuple[list[Frame], Truth]:
    """Drive to the end. The camera stops after `watched` seconds, or at a crash."""
    sightings = world.scenario.sightings()
    boxes = np.full((len(world.scenario.roads.times), len(world.scenario.actors), 4), np.nan)
    hidden, frames = np.ones(boxes.shape[:2], bool), []
    while not world.over:
        if world.tick % stride == 0 and world.time < watched + TICK:
            frame, boxes[world.tick], hidden[world.tick] = sensor.look()
            frames.append(frame)
            if world.clearances()[0].min() < -0.3:
                watched = 0
        world.step(world.drivers_speed())
    return frames, Truth(world.trajectory, sightings, boxes.reshape(-1, 4), hidden.ravel())


def _as_equipped(rng: Generator, frames: list[Frame], truth: Truth, roads: Roads) -> list[Frame]:
    """Some vehicles have a planner or a turn signal, and some lack odometry and camera info."""
    choice = rng.random()
    if choice < BLIND:
        camera = frames[0].camera
        assert camera is not None
        if rng.random() < 0.6:
            guess = Camera.from_fov(camera.width, camera.height, None)
            camera = replace(guess, pitch=camera.pitch + rng.normal(0, 0.02))
        return [replace(frame, ego=None, camera=camera) for frame in frames]
    if rng.random() < SIGNALLING:
        frames = _signalling(rng, frames, truth, roads)
    if choice < BLIND + ROUTE:
        return [_routed(frame, truth, roads) for frame in frames]
    if (kind := list(PLANS)[rng.choice(len(PLANS), p=list(PLANS.values()))]) is PlanKind.NONE:
        return frames
    planned = Planner.random(rng, kind).following(truth.ego, int(rng.integers(2**32)))
    return list(map(planned, frames))


def _routed(frame: Frame, truth: Truth, roads: Roads) -> Frame:
    assert frame.ego is not None
    drift = frame.ego.position - truth.ego_at(frame.stamp).position
    return replace(frame, plan=Plan(roads.route.points[::3] + drift, None))


def _signalling(rng: Generator, frames: list[Frame], truth: Truth, roads: Roads) -> list[Frame]:
    along = roads.route.locate(np.array([truth.ego_at(each.stamp).position for each in frames]))[0]
    signals = np.zeros(len(frames), int)
    for start, end, side in roads.manoeuvres:
        notice = rng.uniform(0.3, 1) * (15 + 2.5 * roads.wish.max())
        signals[(start - notice < along) & (along < end)] = side * (rng.random() > FORGETFUL)
    return [replace(f, turn_signal=each) for f, each in zip(frames, signals.tolist(), strict=True)]


def mirrored(drive: Drive) -> Drive:
    """The same drive in a country where traffic keeps left."""
    assert drive.truth is not None
    truth, camera = drive.truth(), next(drive.frames()).camera
    assert camera is not None

    def flipped(boxes: np.ndarray) -> np.ndarray:
        return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [camera.width, 0, camera.width, 0]

    def flip(frame: Frame) -> Frame:
        ego, plan, found = frame.ego, frame.plan, frame.detections
        assert found is not None
        if ego:
            ego = Ego(ego.position.conjugate(), -ego.yaw, ego.speed, -ego.yaw_rate)
        if plan:
            plan = replace(plan, points=plan.points.conj())
        found = replace(found, boxes=flipped(found.boxes))
        signal = frame.turn_signal and -frame.turn_signal
        return replace(frame, ego=ego, plan=plan, detections=found, turn_signal=signal)

    ego, seen = truth.ego, truth.sightings
    ego = replace(ego, positions=ego.positions.conj(), yaws=-ego.yaws)
    seen = replace(seen, centres=seen.centres.conj(), yaws=-seen.yaws)
    truth = Truth(ego, seen, flipped(truth.boxes), truth.hidden)
    return replace(drive.mapped(flip), truth=lambda: truth)
