"""The colours of states and statuses, as RGB, for pictures and rviz alike."""

from risk_tube_ros.geometry.risk import State
from risk_tube_ros.health.status import Status

Colour = tuple[int, int, int]

STATES: dict[int, Colour] = {
    State.CLEAR: (150, 156, 165),
    State.AMBIGUOUS: (255, 190, 40),
    State.RISK: (240, 60, 55),
}
STATUSES: dict[int, Colour] = {
    Status.OK: (70, 200, 120),
    Status.DEGRADED: STATES[State.AMBIGUOUS],
    Status.STALE: STATES[State.RISK],
}
PHANTOM: Colour = (175, 135, 255)
ALERT: Colour = (200, 20, 20)
CORRIDOR: Colour = (70, 160, 255)
BACKGROUND: Colour = (24, 27, 33)
GRID: Colour = (58, 63, 72)
TEXT: Colour = (240, 240, 240)


def tube_colour(state: int, phantom: bool) -> Colour:
    return PHANTOM if phantom and state else STATES[state]
