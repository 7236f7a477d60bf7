"""Reads and checks the lines of a file of predictions. docs/own-model.md gives the format."""

import codecs
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple
from zlib import crc32

import numpy as np
from pydantic import AliasChoices, ConfigDict, Field, ValidationError, model_validator

from risk_tube_ros.evaluation.labels import NOBODY
from risk_tube_ros.geometry.risk import STEP, STEP_MIDDLES, STEPS, State, hull
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import Record

MAX_LINE_BYTES = 16 << 20
MAX_LINE_TUBES = 5000
LATEST = 60.0  # s; a later start or end is a stamp, or in another unit
LARGEST_PIXEL = 1e6
LARGEST_SHARE = 2.0  # boxes that all end below this are no pixels
STATES = {key: state.value for state in State for key in (state.name.lower(), state.value)}
TUBE = np.dtype(
    [
        ("id", np.int64),  # NOBODY without one
        ("phantom", bool),
        ("box", float, 4),
        ("states", np.int8, STEPS),
        ("scores", float, STEPS),  # NaN without any
    ]
)
PER_STEP = Field(min_length=STEPS, max_length=STEPS)
Pixel = Annotated[float, Field(ge=-LARGEST_PIXEL, le=LARGEST_PIXEL)]


class Line(NamedTuple):
    file: Path
    number: int
    drive: str | None
    stamp: float
    tubes: Array  # of TUBE


class _Tube(Record):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    box: list[Pixel] = Field(min_length=4, max_length=4)
    start: float | None = None
    end: float | None = None
    states: Annotated[list[Literal["clear", "ambiguous", "risk", 0, 1, 2]], PER_STEP] | None = None
    scores: Annotated[list[float], PER_STEP] | None = None
    phantom: bool = False
    track_id: str | None = Field(None, validation_alias=AliasChoices("track_id", "id"))

    @model_validator(mode="after")
    def _consistent(self) -> "_Tube":
        x1, y1, x2, y2 = self.box
        if x2 < x1 or y2 < y1:
            raise ValueError(
                f"its box {self.box} ends before it starts: "
                "give x1, y1, x2, y2 in pixels, not x, y, width, height"
            )
        if self.states is None and not self.model_fields_set >= {"start", "end"}:
            raise ValueError("give start and end, both null for a clear object, or give states")
        if (self.start is None) != (self.end is None):
            raise ValueError("give both start and end, or neither")
        if not 0 <= (self.start or 0) <= (self.end or 0) <= LATEST:
            raise ValueError(
                f"its start and end are {self.start} and {self.end}: "
                f"give them in order, in seconds after the stamp, from 0 to {LATEST:g}"
            )
        return self

    def interval(self) -> tuple[float, float]:
        """Empty for a clear object, and NaN where only states are given."""
        if self.start is None or self.end is None:
            return (0.0, 0.0) if "start" in self.model_fields_set else (np.nan, np.nan)
        return self.start, self.end


class _Line(Record):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    stamp: float
    tubes: list[_Tube] = Field(max_length=MAX_LINE_TUBES)
    drive: str | None = None
    step: float = STEP


def read_lines(path: Path) -> Iterator[Line]:
    """Those that are not blank. Raises InputError, which names the line, at the first mistake."""
    largest = -np.inf
    with path.open("rb") as file:
        for number, text in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
            try:
                if not (given := _parsed(text)):
                    continue
                line = Line(path, number, given.drive, given.stamp, _table(given.tubes))
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
            largest = line.tubes["box"].max(initial=largest)
            yield line
    if -np.inf < largest < LARGEST_SHARE:
        raise InputError(f"the boxes in {path} look like shares of the image: give them in pixels")


def _parsed(text: bytes) -> _Line | None:
    if len(text) > MAX_LINE_BYTES:
        raise InputError(
            f"it is over the limit of {MAX_LINE_BYTES >> 20} MB: give one frame a line"
        )
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("it is UTF-16: save the file as UTF-8")
    if not (text := text.removeprefix(codecs.BOM_UTF8).strip()):
        return None
    try:
        line = _Line.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        fault = first["msg"].removeprefix("Value error, ").replace("at line 1 column", "at column")
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
        form = "each line must be one JSON object with a stamp and tubes"
        raise InputError(f"{place[1:] or form}: {fault}") from None
    if line.step != STEP:
        raise InputError(f"its step is {line.step:g}: give {STEPS} steps of {STEP} s")
    return line


def _table(tubes: list[_Tube]) -> Array:
    table = np.zeros(len(tubes), TUBE)
    if not tubes:
        return table
    keys = [each.track_id for each in tubes]
    identified = None not in keys and len(set(keys)) == len(keys)
    table["id"] = [crc32(str(key).encode()) for key in keys] if identified else NOBODY
    table["phantom"] = [each.phantom for each in tubes]
    table["box"] = [each.box for each in tubes]
    table["scores"] = [each.scores or [np.nan] * STEPS for each in tubes]
    table["states"] = _states(tubes)
    return table


def _states(tubes: list[_Tube]) -> Array:
    """An interval alone is a risk throughout. A tube has no holes, so any are ambiguous."""
    starts, ends = np.array([each.interval() for each in tubes]).T
    within = (starts[:, None] < STEP_MIDDLES) & (ends[:, None] > STEP_MIDDLES)
    states = within * State.RISK.value
    for row, each in enumerate(tubes):
        if each.states:
            states[row] = [STATES[state] for state in each.states]
    flagged = hull(states > State.CLEAR)
    if (odd := (flagged != within).any(1) & np.isfinite(starts)).any():
        raise InputError(
            f"tubes[{odd.argmax()}]: its states do not span its start and end: give only one form"
        )
    return np.maximum(states, flagged)
