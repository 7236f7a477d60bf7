"""A world that can be stepped: scripted actors, and an ego that follows a speed command."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from risk_tube_ros.geometry.ground import Ego, half_extents
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.simulation.actors import Actors
from risk_tube_ros.simulation.roads import Roads
from risk_tube_ros.support.arrays import Array

NOSE, TAIL, HALF_WIDTH = 1.5, 3.0, 0.9  # m of the ego around its camera
HARDEST_BRAKING, HARDEST_ACCELERATION = 7.0, 1.8  # m/s^2
FORESIGHT = 1.5  # s


@dataclass(frozen=True)
class Driver:
    """Follows the intelligent driver model, and sees through obstacles."""

    headway: float = 1.5  # s
    standoff: float = 2.0  # m
    attentive: bool = True
    overhang: float = 1.0  # m from the rear axle to the camera, which swings out in turns


@dataclass(frozen=True)
class Scenario:
    roads: Roads
    actors: Actors
    driver: Driver
    hazards: dict[int, str]  # index of each hazard's subject -> its name

    @cached_property
    def on_route(self) -> tuple[Array, Array, Array]:
        """(N, ticks) each: where the actors begin and end along the route, and their distance."""
        actors = self.actors
        along, left, tangents = self.roads.route.locate(actors.centres)
        axes = np.exp(1j * actors.yaws) / tangents
        long, wide = half_extents(axes, actors.sizes[:, :1], actors.sizes[:, 1:2])
        return along - long, along + long, np.abs(left) - wide

    def sightings(self) -> Sightings:
        """Every actor at every tick. Ids count from 1."""
        actors, times = self.actors, self.roads.times
        ids = np.tile(np.arange(len(actors)), len(times))
        pose = actors.centres.T.ravel(), actors.yaws.T.ravel(), actors.sizes[ids]
        return Sightings(times.repeat(len(actors)), ids + 1, actors.kinds[ids], *pose)


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.dt = float(scenario.roads.times[1])
        self.tick = 0
        self.progress, self.speed, self.acceleration = 0.0, float(scenario.roads.wish[0]), 0.0
        self._history = [(self.progress, self.speed)]

    @property
    def time(self) -> float:
        return self.tick * self.dt

    @property
    def over(self) -> bool:
        return self.tick == len(self.scenario.roads.times) - 1

    @property
    def wish(self) -> float:
        return float(self.scenario.roads.wish[self.tick])

    @property
    def ego(self) -> Ego:
        route, axle = self.scenario.roads.route, self.progress - self.scenario.driver.overhang
        before, yaw, after = route.yaw(axle + np.array([-0.5, 0, 0.5])).tolist()
        return Ego(complex(route.at(self.progress)), yaw, self.speed, (after - before) * self.speed)

    @property
    def trajectory(self) -> Trajectory:
        """Where the ego has been."""
        route, (progress, speeds) = self.scenario.roads.route, np.transpose(self._history)
        yaws = route.yaw(progress - self.scenario.driver.overhang)
        return Trajectory(np.arange(len(speeds)) * self.dt, route.at(progress), yaws, speeds)

    def step(self, wanted_speed: float, braking: float = HARDEST_BRAKING) -> None:
        """Advance one tick, as near to `wanted_speed` as brakes and engine allow."""
        wanted = (max(wanted_speed, 0) - self.speed) / self.dt
        self.acceleration = min(max(wanted, -braking), HARDEST_ACCELERATION)
        self.progress += (self.speed + self.acceleration * self.dt / 2) * self.dt
        self.speed += self.acceleration * self.dt
        self.tick += 1
        self._history.append((self.progress, self.speed))

    def clearances(self) -> tuple[Array, Array]:
        """Each actor's distance from the ego's body, and whether it is ahead of the camera."""
        begins, ends, side = (values[:, self.tick] for values in self.scenario.on_route)
        lengthwise = np.maximum(begins - self.progress - NOSE, self.progress - TAIL - ends)
        return np.maximum(lengthwise, side - HALF_WIDTH), begins > self.progress

    def drivers_speed(self) -> float:
        """The speed that the scenario's own driver wants next."""
        driver, (begins, _, side) = self.scenario.driver, self.scenario.on_route
        now, soon = self.tick, self.tick + round(FORESIGHT / self.dt)
        gaps = begins[:, now] - self.progress - NOSE
        in_the_way = (side[:, now:soon].min(1) < HALF_WIDTH + 0.15) & (gaps > -0.5)
        if not driver.attentive or not in_the_way.any():
            return self.wish
        gaps = np.maximum(gaps[in_the_way], 0.1)
        speeds = (begins[in_the_way, now + 1] - begins[in_the_way, now]) / self.dt
        wanted = self.speed * (driver.headway + (self.speed - speeds.clip(0)) / 4.5)
        crowding = (((driver.standoff + wanted.clip(0)) / gaps) ** 2).max()
        return min(self.wish, self.speed + HARDEST_ACCELERATION * (1 - crowding) * self.dt)
