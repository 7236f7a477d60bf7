"""Hindsight labels: a frame's true risks, from the tracks and odometry of the 6 s after it."""

from collections import deque
from collections.abc import Iterator

from risk_tube_ros.conformal import tuning
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import PATH_SECONDS, STEP, TICK, Sightings, Trajectory, true_risks
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array


def trusted(now: Scene) -> Array:
    """Which tracks are confirmed and have a box in this frame."""
    return ~now.tracks.coasting & now.tracks.confirmed


class Hindsight:
    def __init__(self) -> None:
        self._log: deque[tuple[float, Ego, Sightings]] = deque()

    def update(self, now: Scene) -> Iterator[tuple[float, dict[int, Array]]]:
        """Log a frame. Yield a stamp and its true risks for one frame in each STEP."""
        log = self._log
        if not now.motion.measured:
            log.clear()
        elif not log or now.stamp - log[-1][0] > tuning.SAMPLING:
            log.append((now.stamp, now.ego, now.tracks.sightings(now.stamp)[trusted(now)]))
        while log and now.stamp - (stamp := log[0][0]) > PATH_SECONDS - TICK:
            stamps, egos, seen = zip(*log, strict=True)
            ego = Trajectory.of(stamps, list(egos))
            yield stamp, true_risks(ego, Sightings.join(seen), stamp, now.settings)
            while log and log[0][0] < stamp + STEP - TICK:
                log.popleft()
