"""What the sizes of cars say of the camera's height and focal length."""

from collections import OrderedDict
from typing import Protocol

import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.geometry.boxes import OUTWARD, iog
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.road_users import USUAL_SIZE, Kind
from risk_tube_ros.support.arrays import Array

LENGTH, WIDTH, HEIGHT = USUAL_SIZE[Kind.CAR]


class Tracked(Protocol):
    @property
    def ids(self) -> Array: ...
    @property
    def kinds(self) -> Array: ...
    @property
    def rays(self) -> Array: ...
    @property
    def confirmed(self) -> Array: ...
    @property
    def coasting(self) -> Array: ...


class CarSizes:
    """Each of the latest cars has one vote, so that a van which is followed does not prevail."""

    def __init__(self) -> None:
        self._heights, self._zooms = _Votes(), _Votes()

    @property
    def height(self) -> float | None:
        """Of the camera, in m."""
        return self._heights.median(tuning.FEWEST_CARS[0])

    @property
    def zoom(self) -> float | None:
        """The true focal length over the camera's."""
        inverse = self._zooms.median(tuning.FEWEST_CARS[1])
        return inverse and 1 / inverse

    def update(self, tracks: Tracked, camera: Camera) -> None:
        """The camera's yaw and pitch must be right."""
        rays, seen = tracks.rays, ~tracks.coasting
        whole = ((camera.view - rays) * OUTWARD > tuning.CAR_MARGIN).all(1)
        hiding = (rays[:, 3] > rays[:, 3:]) & seen
        whole &= (iog(rays[:, None], rays) * hiding).max(1, initial=0) < tuning.HIDDEN_CAR
        rows = np.flatnonzero(whole & seen & tracks.confirmed & (tracks.kinds == Kind.CAR.value))
        ahead = camera.mounting.ray_ahead
        boxes = camera.levelled(rays[rows]) - [ahead.real, ahead.imag] * 2
        for key, (left, top, right, bottom) in zip(tracks.ids[rows], boxes.tolist(), strict=True):
            if (size := bottom - top) < tuning.SMALLEST_CAR:
                continue
            self._heights.add(key, HEIGHT * bottom / size, size)
            # A car beside the road shows its flank, by which its length is compared with its range.
            inner, outer = sorted([abs(left), abs(right)])
            if left * right > 0 and inner > tuning.FLANK_SHOWS:
                aside = outer * HEIGHT / size - WIDTH
                self._zooms.add(key, (aside / inner - HEIGHT / size) / LENGTH, size)


class _Votes:
    """A car votes when it is nearest."""

    def __init__(self) -> None:
        self._votes: OrderedDict[int, tuple[float, float]] = OrderedDict()

    def add(self, key: int, value: float, size: float) -> None:
        self._votes[key] = max(self._votes.get(key, (0.0, 0.0)), (size, value))
        if len(self._votes) > tuning.MOST_CARS:
            self._votes.popitem(last=False)

    def median(self, fewest: int) -> float | None:
        """None unless enough agree, which on hills and in bends they do not."""
        if len(values := np.array([value for _, value in self._votes.values()])) < fewest:
            return None
        low, median, high = np.percentile(values, [16, 50, 84])
        error = (high - low) / 2 / len(values) ** 0.5
        return float(median) if error < tuning.CARS_AGREE * median else None
