"""The planner's Path, from any frame that TF connects, in the frame of the vehicle's poses."""

from typing import Any, NamedTuple

import numpy as np

from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.convert import frame_of, path_of, stamp_of
from risk_tube_ros.sensing.frame import NANO, Plan
from risk_tube_ros.sensing.history import History
from risk_tube_ros.sensing.vehicle import Vehicle
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError


class _Given(NamedTuple):
    frame: str
    points: Array  # (P, 4) homogeneous
    times: Array | None


class Plans:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self.history: History[_Given] = History(32)
        self._placed: tuple[_Given, str, Array] | None = None  # outlasts the vehicle's old poses

    def add(self, message: Any) -> None:
        frame = next(filter(None, map(frame_of, [message, *message.poses[:1]])), "")
        self.history.add(stamp_of(message), _Given(frame, *path_of(message)))

    def at(self, stamp: int, camera_x: float) -> Plan | None:
        """None if there is none. Raises InputError if it cannot be used."""
        if not (entry := self.history.at(stamp)) or not len((given := entry[1]).points):
            return None
        if len(given.points) < 2 or not np.isfinite(given.points).all():
            raise InputError("it has only one pose, or one that is not finite")
        world = self._vehicle.located(stamp)[1]
        if not self._moves_along(given.frame):
            return Plan(self._in_world(given, stamp), given.times, camera_x)
        if not self._placed or self._placed[0] is not given or self._placed[1] != world:
            self._placed = given, world, self._in_world(given, entry[0] or stamp)
        return Plan(self._placed[2], given.times, camera_x)

    def _moves_along(self, frame: str) -> bool:
        """Whether it is a frame of the vehicle, which counts as it stood at the plan's stamp."""
        vehicle = self._vehicle
        own, other = map(vehicle.transforms.ancestry, (vehicle.frame_id, frame))
        shared = next((each for each in other if each in own), None)
        return shared is not None and not any(map(vehicle.is_world, own[: own.index(shared) + 1]))

    def _in_world(self, given: _Given, stamp: int) -> Array:
        vehicle = self._vehicle
        ego, world = vehicle.located(stamp)
        if ego is None:
            raise InputError("the vehicle's pose at its stamp is not known")
        # TF's pose of the vehicle comes first, since Odometry may drift apart from it.
        routes = [(vehicle.frame_id, tuning.FRESH_TRANSFORM)] * (given.frame != world)
        routes += [(world, tuning.OLD_TRANSFORM)] * bool(world)
        for target, oldest in *routes, (vehicle.frame_id, tuning.TOO_OLD * NANO):
            if (
                matrix := vehicle.transforms.lookup(target, given.frame, stamp, oldest)
            ) is not None:
                points = given.points @ (matrix[0] + 1j * matrix[1])
                return points if target == world else ego.to_world(points)
        if vehicle.odometry.stamps and not world:  # odometry that names no frame
            return given.points @ [1, 1j, 0, 0]
        raise InputError(f"no recent TF connects its frame {given.frame!r} with {vehicle.frame_id}")
