"""Below the picture: the time, the speed, the status in words, and a legend."""

from datetime import datetime, timezone

import numpy as np

from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.drawing.labels import draw_steps
from risk_tube_ros.geometry.risk import State
from risk_tube_ros.health.status import Status
from risk_tube_ros.sensing.frame import EPOCH_STAMPS, NANO
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tubes.result import Result

LINE = pen.LINE_HEIGHT + 4
WORDS = {Status.OK: "OK", Status.DEGRADED: "DEGRADED, no promise", Status.STALE: "STALE, blind"}
LEGEND = {
    "risk": palette.STATES[State.RISK],
    "maybe a risk": palette.STATES[State.AMBIGUOUS],
    "somebody may be hidden": palette.PHANTOM,
    "own path": palette.CORRIDOR,
}
EXAMPLE = np.array([0, 0, 1, 1, 2, 2, 1, 0])


def footer(result: Result, width: int) -> Array:
    picture = np.full((3 * LINE + 4, width, 3), palette.BACKGROUND[::-1], np.uint8)
    x = _put(picture, clock(result.stamp_ns / NANO), 4, 0) + 10
    if result.ego_source:
        source = f"{result.ego_speed * 3.6:.0f} km/h by {result.ego_source}"
        x = _put(picture, "speed unknown" if result.ego_source == "assumed" else source, x, 0) + 10
    if (tubes := result.tubes) and tubes.alert.any():
        first = tubes[np.where(tubes.alert, tubes.gap, np.inf).argmin()]
        _put(picture, f"COLLISION ALERT: {first.label}", x, 0, palette.TEXT, palette.ALERT)

    x = _put(
        picture, WORDS[result.status], 4, 1, palette.BACKGROUND, palette.STATUSES[result.status]
    )
    _put(picture, pen.shortened(result.status_reason, width - x - 6), x + 6, 1)

    x, top = 4.0, 2 * LINE + 4
    for words, colour in LEGEND.items():
        pen.rectangle(picture, (x + 3, top + 4, x + 13, top + 14), colour)
        x = _put(picture, words, x + 15, 2) + 6
    draw_steps(picture, EXAMPLE, False, (x, top + 5, x + 56, top + 14))
    _put(picture, "when: now to 4 s", x + 58, 2)
    return picture


def clock(stamp: float) -> str:
    """Minutes and seconds, or the date and time if the stamp is one."""
    if stamp >= EPOCH_STAMPS:
        return f"{datetime.fromtimestamp(stamp, timezone.utc):%Y-%m-%d %H:%M:%S.%f}"[:-5] + " UTC"
    minutes, tenths = divmod(round(stamp * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _put(picture: Array, words: str, x: float, line: int, *colours: palette.Colour) -> float:
    """Returns where the words end."""
    pen.caption(picture, words, x, line * LINE + 4, *(colours or [palette.TEXT]))
    return x + pen.text_width(words)
