"""Random scenarios: roads, ordinary traffic, and up to three hazards among it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.simulation.actors import Actors, random_size, standing
from risk_tube_ros.simulation.hazards import Hazard, random_hazards
from risk_tube_ros.simulation.roads import random_roads
from risk_tube_ros.simulation.traffic import traffic
from risk_tube_ros.simulation.world import HALF_WIDTH, Driver, Scenario, World

DURATION = 16.0  # s
ELBOW_ROOM = 0.25  # m that ordinary traffic keeps from the ego


def random_scenario(
    rng: Generator, tick: float, hazards: Sequence[Hazard] | None = None
) -> Scenario:
    roads = random_roads(rng, np.arange(round(DURATION / tick) + 1) * tick)
    actors: list[Actors] = []
    subjects = {}
    for hazard in random_hazards(rng, roads) if hazards is None else hazards:
        subjects[len(actors)] = hazard.__name__
        actors += hazard(rng, roads, rng.uniform(4, 11))
    staged = len(actors)
    distant = complex(rng.uniform(0, 100), 25)  # so that no world is empty
    actors += [
        standing(Kind.CAR, random_size(rng, Kind.CAR), roads.street, distant, 0, len(roads.times))
    ]
    driver = Driver(
        headway=rng.uniform(0.7, 1.8),
        standoff=rng.uniform(0.7, 3.5),
        attentive=not staged or rng.random() > 0.15,
        overhang=rng.uniform(0, 1.8),
    )
    scenario = Scenario(roads, Actors.join([*actors, *traffic(rng, roads)]), driver, subjects)

    # Ordinary traffic neither stands on the ego's route nor runs into the ego.
    ordinary = np.arange(len(scenario.actors)) >= staged
    centres, side = scenario.actors.centres, scenario.on_route[2]
    parked_on_route = (centres[:, 0] == centres[:, -1]) & (side[:, 0] < HALF_WIDTH + ELBOW_ROOM)
    scenario = _without(scenario, ordinary & parked_on_route)
    world, touched = World(scenario), np.zeros(len(scenario.actors), bool)
    while not world.over:
        touched |= world.clearances()[0] < ELBOW_ROOM
        world.step(world.drivers_speed())
    touched[: staged + 1] = False
    return _without(scenario, touched)


def _without(scenario: Scenario, dropped: np.ndarray) -> Scenario:
    return replace(scenario, actors=scenario.actors[~dropped])
