"""Tubes on the camera's picture: boxes, and labels that never hide one another."""

from typing import Any

import numpy as np

from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.geometry.boxes import OUTWARD, iog
from risk_tube_ros.geometry.risk import STEPS, State
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tubes.result import Tubes

STRIP = 7  # pixels of height for the steps
HEIGHT = pen.LINE_HEIGHT + STRIP
MOST_LABELS = 8
ROWS = np.array([0, -1, -2, -3, -4])  # places that are tried: in labels above the box
COLUMNS = np.array([0, -0.55, 0.55, -1.1, 1.1])  # and in widths beside its middle


def draw_tubes(picture: Array, tubes: Tubes, scale: float) -> None:
    """Alerts, risks and near objects get their labels first. One that finds no room has none."""
    worst, alerts = tubes.states.max(1, initial=0), tubes.alert
    tubes = tubes[np.lexsort((tubes.gap, tubes.phantom, -worst, ~tubes.alert))]
    boxes = tubes.extended_box * scale
    rows = [tubes[row] for row in range(len(tubes))]
    colours = [palette.tube_colour(each.states.max(), bool(each.phantom)) for each in rows]
    for tube, box, colour in [*zip(rows, boxes, colours, strict=True)][::-1]:
        thickness = 4 if tube.alert else 2 if tube.states.any() and not tube.phantom else 1
        pen.rectangle(picture, box, colour, thickness)

    labelled = np.flatnonzero(tubes.states.any(1))[:MOST_LABELS]
    texts = [_words(rows[row]) for row in labelled]
    widths, risks = list(map(pen.text_width, texts)), ((worst == State.RISK) | alerts).sum()
    places = label_places(boxes[labelled], widths, picture.shape[1::-1], int(risks))
    placed = [each for each in zip(labelled, texts, places, strict=True) if each[2] is not None]
    for row, _, place in placed:
        ends = np.array(
            [(place[0] + place[2]) / 2 + 1j * place[3], boxes[row, ::2].mean() + 1j * boxes[row, 1]]
        )
        pen.polygon(picture, ends, colours[row], 1)
    for row, words, place in placed:
        _label(picture, rows[row], words, place, colours[row])


def label_places(
    boxes: Array, widths: list[int], size: tuple[int, ...], kept: int = 0
) -> list[Any]:
    """For each box, the nearest place within the picture that no earlier label has; or None.

    The first `kept` boxes are not covered by later labels either.
    """
    taken, places = np.zeros((0, 4)), []
    for box, width in zip(boxes, widths, strict=True):
        lefts = ((box[0] + box[2] - width) / 2 + COLUMNS * width).clip(0, max(size[0] - width, 0))
        tops = np.append(box[1] - HEIGHT - 2 + ROWS * (HEIGHT + 3), box[3] + 2).clip(
            0, size[1] - HEIGHT
        )
        x, y = (each.ravel().round() for each in np.meshgrid(lefts, tops))
        tried = np.column_stack([x, y, x + width, y + HEIGHT])
        tried = tried[np.hypot((x - x[0]) / 2, y - y[0]).argsort(kind="stable")]
        free = tried[~iog((tried + OUTWARD)[:, None], taken).any(1)]
        places.append(free[0] if len(free) else None)
        taken = np.vstack([taken, free[:1], *[box] * (len(places) <= kept)])
    return places


def draw_steps(picture: Array, states: Array, phantom: bool, place: tuple[float, ...]) -> None:
    left, top, right, bottom = place
    pen.rectangle(picture, place, palette.BACKGROUND)
    for x, state in zip(np.linspace(left, right, STEPS, endpoint=False), states, strict=True):
        shade = palette.tube_colour(state, phantom) if state else palette.GRID
        pen.rectangle(picture, (x + 1, top + 1, x + (right - left) / STEPS - 1, bottom - 1), shade)


def _words(tube: Tubes) -> str:
    state = "ALERT " if tube.alert else "hidden " if tube.phantom else ""
    return f"{state}{str(tube.label)[:20]} {float(tube.gap):.0f} m"


def _label(picture: Array, tube: Tubes, words: str, place: Array, colour: palette.Colour) -> None:
    left, top, right, bottom = place
    ink = (palette.TEXT, palette.ALERT) if tube.alert else (colour, palette.BACKGROUND)
    pen.caption(picture, words, left, top, *ink)
    draw_steps(picture, tube.states, bool(tube.phantom), (left, bottom - STRIP, right, bottom))
