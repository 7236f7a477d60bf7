"""From each frame's alerts to events: one for each stretch of time that has some."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.support.files import Record
from risk_tube_ros.tubes.result import Result, Tubes

PAUSE = 1.0  # s without an alert that end an event
NEAREST = 1.0  # m; a gap of 0 would need infinite braking


class Event(Record):
    """One line of `risk-tube events`. The object is the one at the worst moment."""

    input: str
    start: float  # s, in the stamps of `risk-tube run`
    end: float
    worst: float  # the stamp at which the most braking was needed
    track_id: int
    label: str
    gap: float  # m, the least
    time_to_collision: float  # s, the least
    severity: float  # that braking, over itself plus the vehicle's `braking`
    ego_speed: float  # m/s at the start
    ego_source: str
    status: str  # at the worst moment


class Moment(NamedTuple):
    frame: Frame
    result: Result


def events_in(name: str, moments: Iterable[Moment]) -> Iterator[tuple[Event, Moment]]:
    """Each event as soon as it has ended, with the moment that shows it best: the first one."""
    current: tuple[Event, Moment] | None = None
    for moment in moments:
        if current and not 0 <= moment.frame.stamp - current[0].end <= PAUSE:
            yield current
            current = None
        if (tubes := moment.result.tubes) and tubes.alert.any():
            event = _event_at(name, moment, tubes[tubes.alert])
            current = (_joined(current[0], event), current[1]) if current else (event, moment)
    if current:
        yield current


def _event_at(name: str, moment: Moment, alerted: Tubes) -> Event:
    stamp, result = moment.frame.stamp, moment.result
    closing = np.maximum(alerted.closing_speed, 0.1)
    needed = closing**2 / (2 * np.maximum(alerted.gap, NEAREST))
    tube, most = alerted[needed.argmax()], float(needed.max())
    return Event(
        input=name,
        start=stamp,
        end=stamp,
        worst=stamp,
        track_id=int(tube.track_id),
        label=str(tube.label),
        gap=round(float(alerted.gap.min()), 2),
        time_to_collision=round(
            float(np.minimum(alerted.time_to_collision, alerted.gap / closing).min()), 2
        ),
        severity=round(most / (most + result.braking), 3),
        ego_speed=round(result.ego_speed, 1),
        ego_source=result.ego_source,
        status=result.status.name.lower(),
    )


def _joined(old: Event, new: Event) -> Event:
    changes = {
        "start": old.start,
        "end": new.end,
        "gap": min(old.gap, new.gap),
        "time_to_collision": min(old.time_to_collision, new.time_to_collision),
        "ego_speed": old.ego_speed,
        "ego_source": old.ego_source,
    }
    return (new if new.severity > old.severity else old).model_copy(update=changes)
