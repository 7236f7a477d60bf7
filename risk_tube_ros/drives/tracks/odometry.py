"""The ego's speed and yaw rate, from its poses alone."""

import numpy as np

from risk_tube_ros.drives.tracks.timing import period_of
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.support.arrays import Array

# At 10 Hz, 5 cm of jitter become 0.16 m/s, and the rates lag by 0.2 s as slow odometry does.
WINDOW = 0.4  # s of poses to which a line is fitted


class EgoTrack:
    """The motion of the point that is `lead` metres ahead of a track's centre."""

    def __init__(self, track: Sightings, lead: float) -> None:
        self._track, self._lead, self._yaws = track, lead, np.unwrap(track.yaws)
        times = track.times - track.times[0]
        count = min(max(round(WINDOW / period_of(times)), 1) + 1, len(times))
        ramp, mean = np.linspace(1, -1, count), np.full(count, 1 / count)
        spans = np.convolve(times, ramp, "valid")
        velocities = np.convolve(track.centres, ramp, "valid") / spans
        self._speeds = (velocities * np.exp(-1j * np.convolve(self._yaws, mean, "valid"))).real
        self._yaw_rates = np.convolve(self._yaws, ramp, "valid") / spans
        self._middles = track.times[0] + np.convolve(times, mean, "valid")
        self._ends = track.times[count - 1 :]

    def trajectory(self, times: Array) -> Trajectory:
        """The truth, whose speeds are centred on their moments."""
        yaws = np.interp(times, self._track.times, self._yaws)
        centres = np.interp(times, self._track.times, self._track.centres)
        speeds = np.interp(times, self._middles, self._speeds)
        return Trajectory(times, centres + self._lead * np.exp(1j * yaws), yaws, speeds)

    def odometry(self, times: Array) -> list[Ego]:
        """With rates from the window that ends at each moment, or else from the first window."""
        poses = self.trajectory(times)
        rates = (np.interp(times, self._ends, each) for each in (self._speeds, self._yaw_rates))
        return list(map(Ego, *(each.tolist() for each in (poses.positions, poses.yaws, *rates))))
