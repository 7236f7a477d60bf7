"""What the pipeline is given for one camera image."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing.labels import kind_of
from risk_tube_ros.support.arrays import Array, Rows

NANO = 10**9


@dataclass(frozen=True)
class Detections(Rows):
    boxes: Array  # (N, 4) in source pixels
    scores: Array  # (N,)
    labels: Array  # (N,) of str

    @classmethod
    def of(
        cls, boxes: object = (), scores: object = (), labels: Iterable[str] = ()
    ) -> "Detections":
        corners = np.array(boxes, float).reshape(-1, 4)
        return cls(corners, np.array(scores, float), np.array(list(labels), object))

    def without(self, labels: frozenset[str]) -> "Detections":
        if labels.isdisjoint(self.labels):
            return self
        return self[np.array([label not in labels for label in self.labels])]

    @property
    def kinds(self) -> Array:
        return np.fromiter(map(kind_of, self.labels), int, len(self.labels))


@dataclass(frozen=True)
class Plan:
    """Where the planner will take the vehicle, in the odometry's frame."""

    points: Array  # (P,) complex
    times: Array | None  # (P,) stamps in s; None for a route
    lead: float = 0.0  # m by which the ego frame is ahead of the point that is planned


@dataclass(frozen=True)
class Frame:
    stamp_ns: int
    camera: Camera | None
    detections: Detections | None  # None until a detector has seen the image
    ego: Ego | None = None
    plan: Plan | None = None
    image: Callable[[], Array] | None = None  # decodes to (H, W, 3) BGR when called
    frame_id: str = "base_link"
    phantoms: dict[int, Array] | None = None  # a data set's own boxes by id, in place of ours
    fault: str = ""  # why there are no detections

    @property
    def stamp(self) -> float:
        return self.stamp_ns / NANO
