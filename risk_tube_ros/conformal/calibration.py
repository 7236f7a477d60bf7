"""A model's calibration: the file, and the thresholds and margins that it gives at any coverage."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from pydantic import Field

from risk_tube_ros.conformal import tuning
from risk_tube_ros.conformal.buffer_zones import CELLS, NEVER, BufferZones, Group
from risk_tube_ros.geometry.risk import STEPS, Category
from risk_tube_ros.prediction.model import CALIBRATION, RiskModel
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import Record, Stored
from risk_tube_ros.support.quantile import LowerTail, tracks_needed

ALL = "all"
MARGINS = [*(f"region{step}" for step in range(STEPS)), "gap", "time_to_collision"]


def cell_name(category: Category | None, group: Group | None) -> str:
    return "/".join(part.name.lower() if part is not None else ALL for part in (category, group))


class Sample(Record):
    """Calibration scores from one origin of drives, by cell name."""

    origin: str
    planned: bool  # the network was given the ego's timed plan
    lower: dict[str, LowerTail]  # negated nonconformity scores of risky objects
    upper: dict[str, float]
    margins: dict[str, LowerTail]  # negated errors, in the network's standard deviations

    def tail(self, category: Category, group: Group, coverage: float) -> LowerTail | None:
        """The cell's own if it has ample tracks, or else its group's; None if both are few."""
        pools = [cell_name(category, group), cell_name(None, group)]
        needed = tracks_needed(coverage)
        tails = [self.lower[name] for name in pools if name in self.lower]
        ample = (tail for tail in tails if _ample(tail, coverage))
        return next(ample, tails[-1] if tails and tails[-1].tracks >= needed else None)


@dataclass(frozen=True)
class Margins:
    """Multiples of the network's standard deviations that hold the truth."""

    regions: Array  # (STEPS,)
    gap: float
    time_to_collision: float


class Calibration(Stored):
    model_hash: str
    samples: list[Sample] = Field(min_length=1)  # in order of trust

    @classmethod
    def of(cls, model: RiskModel, chosen: Path | None) -> tuple["Calibration", Path]:
        """The chosen calibration, or else the model's own; and its file."""
        path = chosen or model.folder / CALIBRATION
        if not chosen and not path.exists():
            cure = f"run `risk-tube calibrate DRIVES --model {model.folder}`"
            raise InputError(f"{model.folder} is not calibrated: {cure}")
        if (calibration := cls.load(path)).model_hash != model.hash:
            raise InputError(f"{path} belongs to another model: run `risk-tube calibrate` for this")
        return calibration, path

    def zones(self, coverage: float, planned: bool) -> BufferZones:
        """Each threshold comes from the first sample that has one. Hindsight can only lower it."""
        samples = self._samples(planned)
        lower, upper = np.empty(CELLS), np.empty(CELLS)
        for category, group in product(Category, Group):
            lower[category, group] = _lower_threshold(samples, category, group, coverage)
            names = cell_name(category, group), cell_name(None, group), cell_name(None, None)
            tops = (s.upper[name] for s in _labelled(samples) for name in names if name in s.upper)
            upper[category, group] = next(tops, NEVER)
        upper[:, Group.PHANTOM] = NEVER  # a phantom asks for less speed, not for a stop
        return BufferZones(lower, upper)

    def margins(self, coverage: float, planned: bool) -> Margins:
        """From the first sample that has them."""
        tails = [sample.margins for sample in self._samples(planned)]
        bounds = [[-t[name].bound(coverage) for t in tails if name in t] for name in MARGINS]
        *regions, gap, time = (
            next(filter(np.isfinite, b), tuning.UNCALIBRATED_MARGIN) for b in bounds
        )
        return Margins(np.array(regions), gap, time)

    def _samples(self, planned: bool) -> list[Sample]:
        return [sample for sample in self.samples if sample.planned == planned] or self.samples


def _labelled(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.origin != "hindsight"] or samples


def _lower_threshold(
    samples: list[Sample], category: Category, group: Group, coverage: float
) -> float:
    if group is Group.PHANTOM:  # half of the allowed misses go to hiding places without one
        coverage = (1 + coverage) / 2
    labelled, everything = _labelled(samples), cell_name(None, None)
    tails = [tail for sample in labelled if (tail := sample.tail(category, group, coverage))]
    tails = tails or [sample.lower[everything] for sample in labelled if everything in sample.lower]
    threshold = _first_bound(tails, coverage)
    if tails and not _ample(tails[0], coverage):  # a small sample may have been an easy one
        groups = filter(None, (sample.lower.get(cell_name(None, group)) for sample in labelled))
        threshold = min(
            [threshold, *(tail.bound(coverage) for tail in groups if _ample(tail, coverage))]
        )
    for sample in samples:
        if sample.origin == "hindsight" and (own := sample.tail(category, group, coverage)):
            threshold = min(threshold, _first_bound([own, *tails], coverage))
    return threshold


def _first_bound(tails: list[LowerTail], coverage: float) -> float:
    """With few tracks the finite-sample correction makes a bound erratic, so then the others'
    tracks count too. The result is near the first tail's plain quantile."""
    if not tails:
        return -np.inf
    everyone = None if _ample(tails[0], coverage) else sum(tail.tracks for tail in tails)
    return tails[0].bound(coverage, everyone)


def _ample(tail: LowerTail, coverage: float) -> bool:
    return tail.tracks >= tuning.COMFORT * tracks_needed(coverage)
