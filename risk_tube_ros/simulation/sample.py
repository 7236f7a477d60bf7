"""The sample drive: a pedestrian steps out from behind a lorry, and a car cuts in."""

import numpy as np

from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.simulation.actors import Actors, actor, standing
from risk_tube_ros.simulation.lines import Line, ramp
from risk_tube_ros.simulation.roads import Place, Roads
from risk_tube_ros.simulation.world import Driver, Scenario

LANE, SPEED = 3.4, 8.0
CAR, LORRY, PERSON = np.array([[4.2, 1.75, 1.55], [6.5, 2.3, 2.9], [0.7, 0.55, 1.78]])


def sample_scenario() -> Scenario:
    times, along = np.arange(151) / 10, np.arange(-60.0, 320)
    street = Line.through(along, along + 1j * 40 * ramp(along, 260, 260))
    roads = Roads(
        Place.TOWN, street, [], None, LANE, street, times, np.full(len(times), SPEED), SPEED * times
    )
    parked = [17 - 3.2j, 72 - 3.3j, 29 + 6.6j, 60 + 6.5j, 104 - 3.3j, 118 + 6.6j]
    walk = street.at(46 + 0 * times, np.clip(1.5 * (times - 4.9), -3.9, 9))
    overtaking = -26 + 10.5 * times - 4.5 * np.logaddexp(0, times - 11)
    actors = [
        actor(Kind.PERSON, PERSON, walk, 0),
        actor(Kind.CAR, CAR, street.at(overtaking, LANE * (1 - ramp(times, 11, 3))), 0),
        standing(Kind.TRUCK, LORRY, street, 41.5 - 3.2j, 0, len(times)),
        actor(Kind.PERSON, PERSON, street.at(24 + 1.3 * times, -6.2), 0),
        actor(Kind.PERSON, PERSON, street.at(98 - 1.3 * times, 9.5), 0),
        *(standing(Kind.CAR, CAR, street, place, 0, len(times)) for place in parked),
    ]
    return Scenario(
        roads, Actors.join(actors), Driver(headway=1.2), {0: "hidden_pedestrian", 1: "cut_in"}
    )
