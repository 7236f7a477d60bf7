"""The online calibrator: pairs late labels with past predictions, and updates the thresholds."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from risk_tube_ros.conformal import tuning
from risk_tube_ros.conformal.buffer_zones import BufferZones, Group, groups_of, nonconformity
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.conformal.hindsight import Hindsight
from risk_tube_ros.conformal.online import OnlineState, OnlineThresholds, Source
from risk_tube_ros.geometry.risk import STEP, STEPS
from risk_tube_ros.prediction.model import Prediction, RiskModel
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, lookup
from risk_tube_ros.support.files import digest

RECENT_TRACKS = 1000


@dataclass(frozen=True)
class Published:
    ids: Array
    logits: Array
    categories: Array
    groups: Array
    flagged: Array
    zones: BufferZones  # as calibrated
    coverage: float
    dt: float


class OnlineCalibrator:
    def __init__(self, model: RiskModel, chosen: Path | None) -> None:
        calibration, path = Calibration.of(model, chosen)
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
        self._hindsight = Hindsight()
        self._pending: OrderedDict[float, Published] = OrderedDict()
        self._since_feedback = np.inf

    def states(self, now: Scene, prediction: Prediction) -> Array:
        """(N, STEPS) State."""
        zones = self.zones(now.settings.coverage, now.path.timed)
        zones = self.thresholds.apply(zones) if now.settings.online else zones
        groups = groups_of(now.tracks.kinds, now.tracks.phantom)
        return zones.states(prediction.logits, prediction.categories, groups)

    def update(self, now: Scene, prediction: Prediction, states: Array) -> None:
        """Keep what was published, and learn from the hindsight labels that are due."""
        if now.frame.restarted or now.motion.jumped_from or not now.settings.online:
            self.forget()
        if not now.settings.online:
            return
        tracks, coverage = now.tracks, now.settings.coverage
        cells = prediction.categories, groups_of(tracks.kinds, tracks.phantom)
        terms = self.zones(coverage, now.path.timed), coverage, now.frame.dt
        self._pending[now.stamp] = Published(
            tracks.ids, prediction.logits, *cells, states > 0, *terms
        )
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
        if not usable.any():
            return
        rows, truth = rows[usable], truth[usable]

        # Misses are judged by today's thresholds. Those of 6 s ago would make the update overshoot.
        cells = then.categories[rows], then.groups[rows]
        missed = (
            -nonconformity(then.logits[rows], truth)
            < self.thresholds.apply(then.zones).lower[cells]
        )
        covered = (then.flagged[rows] | ~truth).all(1)
        self.thresholds.learn(source, cells, missed, then.coverage, seconds)

        new = [key for key in then.ids[rows].tolist() if key not in self._counted]
        self._counted.update(dict.fromkeys(new))
        while len(self._counted) > RECENT_TRACKS:
            self._counted.popitem(last=False)
        self.thresholds.count(covered, len(new), seconds)
