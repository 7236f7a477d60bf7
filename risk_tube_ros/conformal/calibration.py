"""A model's calibration: the file, and the thresholds and margins that it gives at any coverage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, model_validator

from risk_tube_ros.conformal import tuning
from risk_tube_ros.conformal.buffer_zones import CELLS, NEVER, BufferZones, Group
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.geometry.risk import STEPS, Category
from risk_tube_ros.prediction.features import REVISION
from risk_tube_ros.prediction.model import (
    CALIBRATION,
    SHIPPED,
    Model,
    RiskModel,
    model_folder,
    shipped_with,
)
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import Record, Stored
from risk_tube_ros.support.quantile import LowerTail

ALL = "all"
MARGINS = [*(f"region{step}" for step in range(STEPS)), "gap", "time_to_collision"]


def cell_name(category: Category | None, group: Group | None) -> str:
    return "/".join(part.name.lower() if part is not None else ALL for part in (category, group))


class Sample(Record):
    """Calibration scores from one set of drives and one level of trust, by cell name."""

    origin: str
    trust: Trust
    lower: dict[str, LowerTail]  # negated nonconformity scores of risky objects, by frame
    lower_by_object: dict[str, LowerTail] = Field(default_factory=dict)  # each counts once
    upper: dict[str, float]
    margins: dict[str, LowerTail]  # negated errors, in the network's standard deviations

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, data: Any) -> Any:
        """That had `planned`, for the path that was really driven."""
        if not isinstance(data, dict) or "planned" not in data:
            return data
        rest = {name: each for name, each in data.items() if name != "planned"}
        return rest | {"trust": Trust.FOLLOWED if data["planned"] else Trust.NO_PLAN}

    def tails(self, category: Category | None, group: Group | None) -> list[LowerTail]:
        """The cell's own if it has ample objects, or else its group's."""
        own = self.lower.get(name := cell_name(category, group))
        name = name if own and own.tracks >= tuning.AMPLE else cell_name(None, group)
        return [each[name] for each in (self.lower, self.lower_by_object) if name in each]


@dataclass(frozen=True)
class Margins:
    """Multiples of the network's standard deviations that hold the truth."""

    regions: Array  # (STEPS,)
    gap: float
    time_to_collision: float


class Calibration(Stored):
    FORMAT = 2

    model_hash: str
    revision: int = 1  # of the stages before the model, as it was when the scores were taken
    samples: list[Sample] = Field(min_length=1)  # in order of trust

    @property
    def outdated(self) -> bool:
        """Whether the model now gets other tracks or features than it was calibrated with."""
        return self.revision != REVISION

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

    def refitted(self, samples: Sequence[Sample] = ()) -> "Calibration":
        """With these samples in place of all but the generated ones."""
        generated = [each for each in self.samples if each.origin == "generated"]
        return self.model_copy(update={"samples": [*samples, *generated]})

    def zones(self, coverage: float, trust: Trust) -> BufferZones:
        """The widest that any sample needs. The lower thresholds fall as `coverage` rises.

        Phantoms are too rare to be told apart by the trust in the plan, so all samples count.
        """
        samples = self._samples(trust)
        lower, upper = np.empty(CELLS), np.empty(CELLS)
        for category, group in product(Category, Group):
            counted = self.samples if group is Group.PHANTOM else samples
            lower[category, group] = _lower_threshold(counted, category, group, coverage)
            upper[category, group] = _upper_threshold(_labelled(samples), category, group)
        upper[:, Group.PHANTOM] = NEVER  # a phantom asks for less speed, not for a stop
        return BufferZones(lower, upper)

    def margins(self, coverage: float, trust: Trust) -> Margins:
        """From the first sample that has them."""
        tails = [sample.margins for sample in self._samples(trust)]
        bounds = [[-t[name].bound(coverage) for t in tails if name in t] for name in MARGINS]
        *regions, gap, time = (
            next(filter(np.isfinite, b), tuning.UNCALIBRATED_MARGIN) for b in bounds
        )
        return Margins(np.array(regions), gap, time)

    def _samples(self, trust: Trust) -> list[Sample]:
        return [sample for sample in self.samples if sample.trust == trust] or self.samples


def _labelled(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.origin != "hindsight"] or samples


def _lower_threshold(
    samples: list[Sample], category: Category, group: Group, coverage: float
) -> float:
    """Which tails count does not depend on `coverage`, and that keeps the threshold monotone."""
    own = [(each.origin, tail) for each in samples for tail in each.tails(category, group)]
    if not (ample := {origin for origin, tail in own if tail.tracks >= tuning.AMPLE}):
        own += [(each.origin, tail) for each in samples for tail in each.tails(None, None)]
    if group is Group.PHANTOM:  # half of the allowed misses go to hiding places without one
        coverage = (1 + coverage) / 2
    largest = max((tail.tracks for _, tail in own), default=0)
    bounds = [
        tail.bound(coverage, _counted(tail.tracks, largest, coverage))
        for origin, tail in own
        if tail.tracks >= min(tuning.FEWEST, largest)
        and not (origin == "generated" and "recorded" in ample and group is not Group.PHANTOM)
    ]
    return min(bounds, default=-np.inf)


def _counted(tracks: int, largest: int, coverage: float) -> float:
    """For the finite-sample correction. With few objects it is erratic, so a sample then borrows
    from the largest one's count."""
    if tracks < tuning.AMPLE:
        return largest
    return max(tracks, min(largest, tuning.COMFORT * coverage / (1 - coverage)))


def _upper_threshold(samples: list[Sample], category: Category, group: Group) -> float:
    """The highest among the samples of the most trusted origin that has one."""
    names = cell_name(category, group), cell_name(None, group), cell_name(None, None)
    tops = [
        (each.origin, next(each.upper[name] for name in names if name in each.upper))
        for each in samples
        if each.upper.keys() & names
    ]
    return max((top for origin, top in tops if origin == tops[0][0]), default=NEVER)


def open_model(settings: TubeSettings) -> Model:
    """A calibration for a shipped network that has since been replaced gets that network."""
    folder = model_folder(settings.model)
    if settings.calibration and folder.parent == SHIPPED:
        named = shipped_with(Calibration.load(settings.calibration).model_hash)
        folder = named if named and named.name.startswith(folder.name) else folder
    return Model(str(folder), settings.provider)
