"""carla_traffic_node: seeded traffic and the ego's autopilot, which the bridge lacks."""

import random
from typing import Any

import carla
from pydantic import Field
from std_msgs.msg import Bool

from risk_tube_ros.ros.base import SettingsNode
from risk_tube_ros.ros.wiring import ROLE_NAME
from risk_tube_ros.settings import Settings

WALKING_RANGE = 80.0  # m from the ego
TIMEOUT = 10.0  # s


class TrafficSettings(Settings):
    host: str = "localhost"
    """The CARLA server."""
    port: int = Field(2000, ge=1, le=65535)
    """Its port."""
    role_name: str = ROLE_NAME
    """The ego's role name."""
    autopilot: bool = True
    """Let CARLA drive the ego."""
    vehicles: int = Field(30, ge=0)
    """How many vehicles to spawn."""
    walkers: int = Field(40, ge=0)
    """How many pedestrians to spawn."""
    seed: int = 0
    """The same seed spawns the same traffic."""


class CarlaTrafficNode(SettingsNode[TrafficSettings]):
    def __init__(self) -> None:
        super().__init__("carla_traffic_node", TrafficSettings)
        self._client = carla.Client(self.settings.host, self.settings.port)
        self._client.set_timeout(TIMEOUT)
        self._random, self._spawned = random.Random(self.settings.seed), list[Any]()
        self._autopilot = self.create_publisher(
            Bool, f"/carla/{self.settings.role_name}/enable_autopilot", 1
        )
        self._populated = False
        self.every(1.0, self._tick)

    def finish(self) -> None:
        if self._spawned:
            self._client.apply_batch(
                [carla.command.DestroyActor(actor) for actor in self._spawned[::-1]]
            )

    def _tick(self) -> None:
        # The bridge subscribes only once the ego exists, so this is repeated, and also waited for.
        self._autopilot.publish(Bool(data=self.settings.autopilot))
        if self._populated or not self._autopilot.get_subscription_count():
            return
        world = self._client.get_world()
        vehicles = world.get_actors().filter("vehicle.*")
        if ego := next(
            (v for v in vehicles if v.attributes.get("role_name") == self.settings.role_name), None
        ):
            self._populated = True
            self._spawn_vehicles(world, ego.get_location())
            self._spawn_walkers(world, ego.get_location())
            self.get_logger().info(f"spawned {len(self._spawned)} actors around the ego")

    def _spawn(self, world: Any, pattern: str, where: Any, parent: Any = None) -> Any:
        blueprints = sorted(world.get_blueprint_library().filter(pattern), key=lambda each: each.id)
        if actor := world.try_spawn_actor(self._random.choice(blueprints), where, parent):
            self._spawned.append(actor)
        return actor

    def _spawn_vehicles(self, world: Any, centre: Any) -> None:
        self._client.get_trafficmanager().set_random_device_seed(self.settings.seed)
        places = sorted(
            world.get_map().get_spawn_points(), key=lambda at: at.location.distance(centre)
        )
        for place in places[1 : self.settings.vehicles + 1]:
            if vehicle := self._spawn(world, "vehicle.*", place):
                vehicle.set_autopilot(True)

    def _spawn_walkers(self, world: Any, centre: Any) -> None:
        world.set_pedestrians_seed(self.settings.seed)
        world.set_pedestrians_cross_factor(0.3)
        places = (
            world.get_random_location_from_navigation() for _ in range(50 * self.settings.walkers)
        )
        near = [place for place in places if place and place.distance(centre) < WALKING_RANGE]
        walkers = [
            self._spawn(world, "walker.pedestrian.*", carla.Transform(place))
            for place in near[: self.settings.walkers]
        ]
        minds = [
            self._spawn(world, "controller.ai.walker", carla.Transform(), each)
            for each in walkers
            if each
        ]
        world.wait_for_tick(TIMEOUT)  # a controller can start only once its walker has a place
        for mind in filter(None, minds):
            mind.start()
            mind.go_to_location(self._random.choice(near))
