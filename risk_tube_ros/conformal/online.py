"""Online quantile tracking: late labels move the lower thresholds, in small fixed steps."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from risk_tube_ros.conformal import tuning
from risk_tube_ros.conformal.buffer_zones import CELLS, BufferZones, Group, groups_of, nonconformity
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.conformal.hindsight import Hindsight
from risk_tube_ros.geometry.risk import STEP, STEPS
from risk_tube_ros.prediction.model import SHIPPED, RiskModel
from risk_tube_ros.prediction.prediction import Prediction
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, lookup
from risk_tube_ros.support.files import Stored, digest

SIZE = CELLS[0] * CELLS[1]
RECENT_TRACKS = 1000


class Source(Enum):
    """Where labels come from: each with its step in logits per s of risky track, and how far it
    may narrow and widen the zones.

    Hindsight shares the detector's blind spots, so it never narrows them below the calibration.
    """

    FEEDBACK = (0.1, -1.5, 8.0)
    HINDSIGHT = (0.02, 0.0, 2.0)


Offsets = Annotated[list[float], Field(min_length=SIZE, max_length=SIZE)]


class OnlineState(Stored):
    """By how much each source has widened the zones, for the promise by frame and by object."""

    FORMAT = 2

    model_hash: str
    calibration_hash: str
    feedback: Offsets = [0.0] * SIZE
    hindsight: Offsets = [0.0] * SIZE
    feedback_by_object: Offsets = [0.0] * SIZE
    hindsight_by_object: Offsets = [0.0] * SIZE
    covered_seconds: float = Field(0.0, ge=0)
    risky_seconds: float = Field(0.0, ge=0)
    tracks: int = Field(0, ge=0, lt=2**32)
    mounting: dict[str, float] = Field(default_factory=dict)  # see MountingEstimator


class OnlineThresholds:
    """Each source tracks both quantiles, and the wider one applies."""

    def __init__(self, state: OnlineState) -> None:
        self._identity = state.model_hash, state.calibration_hash
        self._widening = {
            (source, by_object): np.reshape(getattr(state, _field(source, by_object)), CELLS).clip(
                *source.value[1:]
            )
            for source, by_object in product(Source, (False, True))
        }
        self._covered, self._risky = state.covered_seconds, state.risky_seconds
        self.tracks = state.tracks

    @property
    def state(self) -> OnlineState:
        return OnlineState(
            model_hash=self._identity[0],
            calibration_hash=self._identity[1],
            covered_seconds=self._covered,
            risky_seconds=self._risky,
            tracks=self.tracks,
            **{_field(*key): each.ravel().tolist() for key, each in self._widening.items()},
        )

    @property
    def coverage(self) -> float:
        """The share of recent risky objects that were covered; NaN before the first."""
        return self._covered / self._risky if self._risky else np.nan

    def apply(self, zones: BufferZones) -> BufferZones:
        wider = (np.maximum(*(self._widening[each, x] for x in (False, True))) for each in Source)
        return replace(zones, lower=zones.lower - sum(wider))

    def learn(self, source: Source, by_object: bool, excess: Array) -> None:
        """`excess` is, for each cell, the s of misses beyond those that the coverage allows."""
        step, *limits = source.value
        update = step * ((1 - tuning.SHARED) * excess + tuning.SHARED * excess.sum(0))
        update[:, Group.PHANTOM] = 0
        self._widening[source, by_object] = (self._widening[source, by_object] + update).clip(
            *limits
        )

    def count(self, covered: Array, new_tracks: int, seconds: float) -> None:
        """Note which of one frame's risky objects were covered by the tubes that were sent."""
        kept = np.exp(-seconds * len(covered) / tuning.COVERAGE_MEMORY)
        self._covered = float(kept * self._covered + seconds * covered.sum())
        self._risky = float(kept * self._risky + seconds * len(covered))
        self.tracks += new_tracks


def _field(source: Source, by_object: bool) -> str:
    return source.name.lower() + "_by_object" * by_object


class Learner:
    """Takes one source's labelled frames. An object is counted once, when its risk has ended."""

    def __init__(self, source: Source) -> None:
        self._source, self._clock = source, 0.0
        self._open: dict[int, tuple[float, float, Array]] = {}  # its last label, s, and excess

    def learn(
        self,
        thresholds: OnlineThresholds,
        ids: Array,
        cells: tuple[Array, Array],
        excess: Array,
        seconds: float,
    ) -> None:
        """For a frame's risky objects: 1 if missed, less the share that may be. Safe objects
        teach nothing here."""
        self._clock += seconds
        own = np.zeros((len(ids), *CELLS))
        own[np.arange(len(ids)), cells[0], cells[1]] = excess * seconds
        thresholds.learn(self._source, False, own.sum(0))
        for key, added in zip(ids.tolist(), own, strict=True):
            _, lasted, before = self._open.get(key, (0, 0, 0))
            self._open[key] = self._clock, lasted + seconds, before + added
        for key, (last, lasted, total) in list(self._open.items()):
            if self._clock - last > tuning.OBJECT_ENDS or lasted > tuning.LONGEST_OBJECT:
                thresholds.learn(self._source, True, total * tuning.OBJECT_SECONDS / lasted)
                del self._open[key]


@dataclass(frozen=True)
class Published:
    ids: Array
    tube_scores: Array
    categories: Array
    groups: Array
    flagged: Array
    zones: BufferZones  # as calibrated
    coverage: float
    dt: float


class OnlineCalibrator:
    def __init__(self, model: RiskModel, chosen: Path | None) -> None:
        calibration, path = Calibration.of(model, chosen)
        self.outdated = calibration.outdated
        self.shipped = path.parent.name if path.parent.parent == SHIPPED else ""  # its model's name
        self.zones = lru_cache(8)(calibration.zones)  # as calibrated
        self.margins = lru_cache(8)(calibration.margins)
        self.fresh_state = OnlineState(model_hash=model.hash, calibration_hash=digest(path))
        self.restart(self.fresh_state)

    def restart(self, state: OnlineState) -> None:
        self.thresholds = OnlineThresholds(state)
        self._counted: OrderedDict[int, None] = OrderedDict()
        self.forget()

    def forget(self) -> None:
        """Drop the frames that wait for labels."""
        self._hindsight, self._learners = Hindsight(), {each: Learner(each) for each in Source}
        self._pending: OrderedDict[float, Published] = OrderedDict()
        self._since_feedback = np.inf

    def states(self, now: Scene, prediction: Prediction) -> Array:
        """(N, STEPS) State."""
        zones = self.zones(now.settings.coverage, now.path.trust)
        zones = self.thresholds.apply(zones) if now.settings.online else zones
        groups = groups_of(now.tracks.kinds, now.tracks.phantom)
        return zones.states(
            prediction.logits, prediction.tube_scores, prediction.categories, groups
        )

    def update(self, now: Scene, prediction: Prediction, states: Array) -> None:
        """Keep what was published, and learn from the hindsight labels that are due."""
        if now.frame.restarted or now.motion.jumped_from or not now.settings.online:
            self.forget()
        if not now.settings.online:
            return
        tracks, coverage = now.tracks, now.settings.coverage
        groups = groups_of(tracks.kinds, tracks.phantom)
        rows = tracks.ids, prediction.tube_scores, prediction.categories, groups, states > 0
        zones = self.zones(coverage, now.path.trust)
        self._pending[now.stamp] = Published(*rows, zones, coverage, now.frame.dt)
        while now.stamp - next(iter(self._pending)) > tuning.FEEDBACK_DELAY:
            self._pending.popitem(last=False)
        self._since_feedback += now.frame.dt
        for stamp, risks in self._hindsight.update(now):
            if self._since_feedback > tuning.FEEDBACK_DELAY and stamp in self._pending:
                self._learn(Source.HINDSIGHT, self._pending[stamp], risks, STEP)

    def feedback(self, stamp: float, risks: Mapping[int, Array]) -> bool:
        """Take true steps by track id. False if the stamp is no recent, unlabelled frame's."""
        if (published := self._pending.pop(stamp, None)) is None:
            return False
        # A frame stands for the time since the last labelled one, so any rate of feedback will do.
        seconds = min(max(self._since_feedback, published.dt), STEP)
        self._since_feedback = 0.0
        self._learn(Source.FEEDBACK, published, risks, seconds)
        return True

    def _learn(
        self, source: Source, then: Published, risks: Mapping[int, Array], seconds: float
    ) -> None:
        truth = np.array(list(risks.values()), bool).reshape(-1, STEPS)
        rows, known = lookup(np.array(list(risks), int), then.ids)
        rows, truth = rows[known], truth[known]
        usable = truth.any(1) & (then.groups[rows] != Group.PHANTOM)
        rows, truth = rows[usable], truth[usable]

        # Misses are judged by today's thresholds. Those of 6 s ago would make the update overshoot.
        cells = then.categories[rows], then.groups[rows]
        missed = (
            -nonconformity(then.tube_scores[rows], truth)
            < self.thresholds.apply(then.zones).lower[cells]
        )
        covered = (then.flagged[rows] | ~truth).all(1)
        excess = missed - (1 - then.coverage)
        self._learners[source].learn(self.thresholds, then.ids[rows], cells, excess, seconds)

        new = [key for key in then.ids[rows].tolist() if key not in self._counted]
        self._counted.update(dict.fromkeys(new))
        while len(self._counted) > RECENT_TRACKS:
            self._counted.popitem(last=False)
        self.thresholds.count(covered, len(new), seconds)
