"""Online quantile tracking: the lower thresholds follow the stream, in small fixed steps."""

from dataclasses import replace
from enum import Enum

import numpy as np
from pydantic import Field

from risk_tube_ros.conformal import tuning
from risk_tube_ros.conformal.buffer_zones import CELLS, BufferZones, Group
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.files import Stored

SIZE = CELLS[0] * CELLS[1]


class Source(Enum):
    """Where labels come from: each with its step in logits per s of risky track, and how far it
    may narrow and widen the zones.

    Hindsight shares the detector's blind spots, so it never narrows them below the calibration.
    """

    FEEDBACK = (0.1, -1.5, 8.0)
    HINDSIGHT = (0.02, 0.0, 2.0)


class OnlineState(Stored):
    model_hash: str
    calibration_hash: str
    feedback: list[float] = Field([0.0] * SIZE, min_length=SIZE, max_length=SIZE)
    hindsight: list[float] = Field([0.0] * SIZE, min_length=SIZE, max_length=SIZE)
    covered_seconds: float = Field(0.0, ge=0)
    risky_seconds: float = Field(0.0, ge=0)
    tracks: int = Field(0, ge=0, lt=2**32)


class OnlineThresholds:
    def __init__(self, state: OnlineState) -> None:
        self._identity = state.model_hash, state.calibration_hash
        self._widening = {
            source: np.reshape(getattr(state, source.name.lower()), CELLS).clip(*source.value[1:])
            for source in Source
        }
        self._covered, self._risky = state.covered_seconds, state.risky_seconds
        self.tracks = state.tracks

    @property
    def state(self) -> OnlineState:
        return OnlineState(
            model_hash=self._identity[0],
            calibration_hash=self._identity[1],
            feedback=self._widening[Source.FEEDBACK].ravel().tolist(),
            hindsight=self._widening[Source.HINDSIGHT].ravel().tolist(),
            covered_seconds=self._covered,
            risky_seconds=self._risky,
            tracks=self.tracks,
        )

    @property
    def coverage(self) -> float:
        """The share of recent risky objects that were covered; NaN before the first."""
        return self._covered / self._risky if self._risky else np.nan

    def apply(self, zones: BufferZones) -> BufferZones:
        return replace(zones, lower=zones.lower - sum(self._widening.values()))

    def learn(
        self,
        source: Source,
        cells: tuple[Array, Array],
        missed: Array,
        coverage: float,
        seconds: float,
    ) -> None:
        """Take one frame's risky objects, by (category, group). Safe ones teach nothing here."""
        step, *limits = source.value
        update = np.zeros(CELLS)
        np.add.at(update, cells, step * seconds * (missed - (1 - coverage)))
        update = (1 - tuning.SHARED) * update + tuning.SHARED * update.sum(0)
        update[:, Group.PHANTOM] = 0
        self._widening[source] = (self._widening[source] + update).clip(*limits)

    def count(self, covered: Array, new_tracks: int, seconds: float) -> None:
        """Note which of one frame's risky objects were covered by the tubes that were sent."""
        kept = np.exp(-seconds * len(covered) / tuning.COVERAGE_MEMORY)
        self._covered = float(kept * self._covered + seconds * covered.sum())
        self._risky = float(kept * self._risky + seconds * len(covered))
        self.tracks += new_tracks
