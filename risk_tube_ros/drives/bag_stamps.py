"""Stamps for a bag's topics whose own are zero or never advance, from the times of recording."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.images import is_depth

Recorded = tuple[str, int, Any]  # topic, time of recording in ns, message
Read = Callable[[str], Iterator[Recorded]]  # one topic's messages, from the start

IMAGES = {"Image", "CompressedImage"}
FROM_IMAGES = {"Detection2DArray", "ImageReport"}  # these carry the stamp of their image
TIMELESS = {"CameraInfo", "Path", "TFMessage", "tfMessage"}  # often unstamped, and none the worse
LATENCY = NANO  # the longest from a stamp to its recording; past it, they are on different clocks
JITTER = NANO // 200  # by which a recorder may log a detection before its image


class Times(NamedTuple):
    """One topic's messages, in ns."""

    recorded: list[int]
    stamps: list[int]


def nanoseconds(header: Any) -> int:
    return int(header.stamp.sec) * NANO + int(header.stamp.nanosec)


def missing_stamps(read: Read, topics: Iterable[str], notes: set[str]) -> dict[str, list[int]]:
    """A stamp for each message of the topics that lack their own.

    Of a topic whose stamps advance, only the first messages are read.
    """
    firsts = {t: first[2] for t in sorted(topics) if (first := next(read(t), None))}
    kinds = {t: each.__msgtype__.rpartition("/")[2] for t, each in firsts.items() if _headers(each)}
    sensors = [topic for topic in kinds if kinds[topic] not in TIMELESS]
    if not (unstamped := [topic for topic in sensors if _is_unstamped(read(topic))]):
        return {}
    notes.add(f"{', '.join(unstamped)} had no usable stamps, so the times of recording were used")

    reference = next((topic for topic in sensors if topic not in unstamped), None)
    clock = _times(read(reference)) if reference else None
    for topic in kinds.keys() - sensors:
        if not topic.endswith("tf_static") and _is_unstamped(read(topic), fewest=2):
            unstamped.append(topic)
    recorded = {topic: _times(read(topic)).recorded for topic in unstamped}
    stamps = {topic: _on_clock(times, clock) for topic, times in recorded.items()}

    if camera := next((t for t in kinds if kinds[t] in IMAGES and not is_depth(firsts[t])), None):
        images = Times(recorded[camera], stamps[camera]) if camera in stamps else None
        for topic in (t for t in kinds if kinds[t] in FROM_IMAGES and (images or t in stamps)):
            times = recorded.get(topic) or _times(read(topic)).recorded
            own = Times(times, _on_clock(times, clock))
            stamps[topic] = _of_their_images(own, images or _times(read(camera)))
    return stamps


def restamped(
    messages: Iterable[Recorded], stamps: Mapping[str, Sequence[int]]
) -> Iterator[Recorded]:
    """The messages, of which those on a topic in `stamps` take its stamps in turn."""
    remaining = {topic: iter(each) for topic, each in stamps.items()}
    for topic, time, message in messages:
        if topic in remaining:
            stamp = divmod(next(remaining[topic]), NANO)
            for header in _headers(message):
                header.stamp.sec, header.stamp.nanosec = stamp
        yield topic, time, message


def _headers(message: Any) -> list[Any]:
    parts = getattr(message, "transforms", [message])
    return [part.header for part in parts if hasattr(part, "header")]


def _stamp(message: Any) -> int:
    return max(map(nanoseconds, _headers(message)), default=0)


def _is_unstamped(messages: Iterable[Recorded], fewest: int = 1) -> bool:
    """Whether there are at least `fewest` messages, all with zero or with one repeated stamp."""
    seen, count = set(), 0
    for _, _, message in messages:
        seen.add(_stamp(message))
        count += 1
        if len(seen) > 1:
            return False
    return count >= (fewest if seen == {0} else 3)  # two may just be a duplicate


def _times(messages: Iterable[Recorded]) -> Times:
    pairs = [(time, _stamp(message)) for _, time, message in messages]
    return Times([time for time, _ in pairs], [stamp for _, stamp in pairs])


def _on_clock(times: list[int], clock: Times | None) -> list[int]:
    """Times of recording on the clock of a stamped topic, which may be a simulator's."""
    if clock is None:
        return times
    offsets = np.subtract(clock.stamps, clock.recorded)
    if np.median(np.abs(offsets)) < LATENCY:
        return times
    start, first = clock.recorded[0], offsets[0]  # floats cannot hold ns since the epoch
    drift = np.interp(
        np.subtract(times, start), np.subtract(clock.recorded, start), offsets - first
    )
    return np.maximum(np.add(times, first) + drift.astype(np.int64), 0).tolist()


def _of_their_images(own: Times, images: Times) -> list[int]:
    """For each message, its image's stamp: in turn if each image has one, or else the latest."""
    if len(own.recorded) == len(images.recorded):
        delays = np.subtract(own.recorded, images.recorded)
        if delays.min() >= -JITTER and delays.max() < LATENCY:
            return images.stamps
    stamps: list[int] = []
    for time, fallback in zip(*own, strict=True):
        index = bisect_right(images.recorded, time + JITTER) - 1
        recent = index >= 0 and time - images.recorded[index] < LATENCY
        unused = not stamps or images.stamps[index] > stamps[-1]
        stamps.append(images.stamps[index] if recent and unused else fallback)
    return stamps
