"""The split-conformal quantile, for samples that come in correlated groups."""

import numpy as np
from pydantic import Field, field_validator

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.files import Record

LEVELS = np.linspace(0, 0.5, 101)


class LowerTail(Record):
    """The lower half of a sample, kept so that any coverage can be asked of it later."""

    tracks: int = Field(ge=1)
    quantiles: list[float] = Field(min_length=len(LEVELS), max_length=len(LEVELS))

    @field_validator("quantiles")
    @classmethod
    def _ascending(cls, values: list[float]) -> list[float]:
        if values != sorted(values):
            raise ValueError("quantiles must ascend")
        return values

    @classmethod
    def of(cls, values: Array, tracks: Array, weights: Array | None = None) -> "LowerTail":
        order = values.argsort()
        shares = (np.ones(len(order)) if weights is None else weights[order]).cumsum()
        exact = values[order[shares.searchsorted(LEVELS * shares[-1] - 1e-9)]]
        quantiles = np.floor(exact.astype(float) * 1e3) / 1e3
        return cls(tracks=len(np.unique(tracks)), quantiles=quantiles.tolist())

    def bound(self, coverage: float, tracks: float | None = None) -> float:
        """A lower bound on a new value, with probability `coverage`; -inf with too few tracks.

        The frames of one track are not independent, so the finite-sample correction counts tracks:
        this sample's own, or those of a larger whole that it is a part of.
        """
        tracks = tracks or self.tracks
        level = 1 - coverage * (tracks + 1) / tracks
        if level < -1e-9:
            return -np.inf
        return self.quantiles[max(int(level / LEVELS[1] + 1e-6), 0)]


def tracks_needed(coverage: float) -> int:
    """The fewest tracks that give a finite bound."""
    return int(np.ceil(coverage / (1 - coverage) - 1e-9))
