"""A model's calibration: the file, and the edges and margins that it gives at any coverage."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from pydantic import Field

from risk_tube_ros.conformal.buffer_zones import CELLS, NEVER, BufferZones, Group
from risk_tube_ros.conformal.quantile import LowerTail, tracks_needed
from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.files import Record, Stored
from risk_tube_ros.core.risk import STEPS, Category

COMFORT = 4  # times the fewest tracks, before a cell stands alone; fewer make its edge erratic
ALL = "all"
MARGINS = [*(f"region{step}" for step in range(STEPS)), "gap", "time_to_collision"]
UNCALIBRATED_MARGIN = 6.0


def cell_name(category: Category | None, group: Group | None) -> str:
    return "/".join(part.name.lower() if part is not None else ALL for part in (category, group))


class Sample(Record):
    """What one kind of drive says about the model, by cell name."""

    origin: str
    planned: bool  # the network was given the ego's timed plan
    lower: dict[str, LowerTail]  # conformity of risky objects
    upper: dict[str, float]
    margins: dict[str, LowerTail]  # negated errors, in the network's standard deviations

    def lower_edge(self, category: Category, group: Group, coverage: float) -> float | None:
        """From the cell if it has tracks enough, else from its group, else from everything."""
        pools = [cell_name(category, group), cell_name(None, group)]
        if category is Category.OCCLUSION and group is not Group.PHANTOM:
            pools.pop()  # what is hidden scores unlike what is seen
        tails = [self.lower[name] for name in pools if name in self.lower]
        ample = [tail for tail in tails if tail.tracks >= COMFORT * tracks_needed(coverage)]
        edge = (ample or tails[::-1])[0].bound(coverage) if tails else -np.inf
        return edge if edge > -np.inf else None


@dataclass(frozen=True)
class Margins:
    """Multiples of the network's standard deviations that hold the truth."""

    regions: Array  # (STEPS,)
    gap: float
    time_to_collision: float


class Calibration(Stored):
    model_hash: str
    samples: list[Sample] = Field(min_length=1)

    def zones(self, coverage: float, planned: bool) -> BufferZones:
        """The most cautious edges among the samples, so that the promise holds on each."""
        samples = self._samples(planned)
        pooled = [s.lower[name] for s in samples if (name := cell_name(None, None)) in s.lower]
        last_resort = _least([tail.bound(coverage) for tail in pooled])
        lower, upper = np.empty(CELLS), np.empty(CELLS)
        for category, group in product(Category, Group):
            edges = [sample.lower_edge(category, group, coverage) for sample in samples]
            known = [edge for edge in edges if edge is not None]
            lower[category, group] = min(known, default=last_resort)
            names = cell_name(category, group), cell_name(None, group), cell_name(None, None)
            tops = [next((s.upper[n] for n in names if n in s.upper), -NEVER) for s in samples]
            upper[category, group] = max(tops) if max(tops) > -NEVER else NEVER
        upper[:, Group.PHANTOM] = NEVER  # a phantom asks for less speed, not for a stop
        return BufferZones(lower, upper)

    def margins(self, coverage: float, planned: bool) -> Margins:
        """From the first sample that has them: recorded drives come before generated ones."""
        tails = [sample.margins for sample in self._samples(planned)]
        bounds = [[-t[name].bound(coverage) for t in tails if name in t] for name in MARGINS]
        *regions, gap, time = (next(filter(np.isfinite, b), UNCALIBRATED_MARGIN) for b in bounds)
        return Margins(np.array(regions), gap, time)

    def _samples(self, planned: bool) -> list[Sample]:
        return [sample for sample in self.samples if sample.planned == planned] or self.samples


def _least(edges: list[float]) -> float:
    return min(filter(np.isfinite, edges), default=-np.inf)
