"""The input that a bag holds for times at which it has no frames."""

from array import array
from collections.abc import Iterator, Mapping

import numpy as np

from risk_tube_ros.sensing.frame import NANO

STREAMS = "image", "camera_info", "odom", "twist", "tf"  # the first that a bag has is counted
SHORTEST_GAP, GAP_PERIODS = 0.35 * NANO, 3  # ns, and usual periods: a gap is longer than both


class Gaps:
    def __init__(self, topics: Mapping[str, str], trigger: str) -> None:
        self._topics = topics
        witnesses = [role for role in STREAMS if role in topics and role != trigger]
        self._times = {role: array("q") for role in [trigger, *witnesses[:1]]}

    def add(self, role: str, time: int) -> None:
        if role in self._times:
            self._times[role].append(time)

    def notes(self) -> Iterator[str]:
        if len(self._times) < 2 or not all(self._times.values()):
            return
        (silent, frames), (other, times) = ((self._topics[r], t) for r, t in self._times.items())
        period = np.median(np.diff(frames)) if len(frames) > 1 else 0
        edges = np.sort([min(times[0], frames[0]) - 1, *frames, max(times[-1], frames[-1])])
        lengths, counts = np.diff(edges), np.diff(np.searchsorted(np.sort(times), edges, "right"))
        if (gaps := (lengths > max(SHORTEST_GAP, GAP_PERIODS * period)) & (counts > 1)).any():
            yield (
                f"{silent} is silent for {lengths[gaps].sum() / NANO:.1f} s, "
                f"in which {counts[gaps].sum()} messages on {other} were not used"
            )
