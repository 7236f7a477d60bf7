"""A frame in, tubes out. Nodes, `risk-tube run` and evaluation all run this and nothing else."""

import logging
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from risk_tube_ros.conformal.buffer_zones import Group, groups_of
from risk_tube_ros.conformal.calibrator import OnlineCalibrator, Published
from risk_tube_ros.conformal.online import OnlineState, OnlineThresholds
from risk_tube_ros.detection.extension import Extension, box_features, extended
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.risk import corridor_length
from risk_tube_ros.health.status import Reason
from risk_tube_ros.prediction.builder import WindowBuilder
from risk_tube_ros.prediction.model import Model, Prediction
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.prediction.window import Window
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.sensing.validation import Timing
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.support.files import digest
from risk_tube_ros.tubes.regions import Estimates
from risk_tube_ros.tubes.result import Result, Tubes
from risk_tube_ros.tubes.smoothing import Hold, merge_phantoms

PERSON_HEIGHT = 1.7  # m
SMALLEST_BOX = 16.0  # pixels of height that detectors find reliably
LONGEST_RANGE = 100.0  # m
REACTION = 0.3  # s
CORRIDOR_POINTS = np.linspace(0, 1, 7)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decision:
    """The last frame's inner values, one row per track, for those who measure the pipeline."""

    window: Window
    prediction: Prediction
    estimates: Estimates
    states: Array


class Pipeline:
    def __init__(self, settings: TubeSettings | None = None, model: Model | None = None) -> None:
        settings = settings or TubeSettings()
        self.model = model or Model(settings.model)
        self.scene = WindowBuilder(settings, self.model.encoder)
        path = self.model.calibration_path(self.settings.calibration)
        calibration = self.model.calibration(path)
        self._extension = Extension.named(settings.extension)
        self._zones = lru_cache(8)(calibration.zones)
        self._margins = lru_cache(8)(calibration.margins)
        self.fresh_state = OnlineState(model_hash=self.model.hash, calibration_hash=digest(path))
        self.calibrator = OnlineCalibrator(OnlineThresholds(self.fresh_state))
        self.decision: Decision | None = None
        self._hold, self._epoch = Hold(), self.scene.epoch
        self._last: Result | None = None

    @property
    def settings(self) -> TubeSettings:
        return self.scene.settings

    @settings.setter
    def settings(self, settings: TubeSettings) -> None:
        self.scene.settings = settings

    def warm_up(self) -> None:
        """Pay for imports and first runs before the first frame, instead of during it."""
        rehearsal, camera = Pipeline(self.settings, self.model), Camera.from_fov(640, 480, 70)
        car = Detections.of([[300, 230, 360, 280]], [1], ["car"])
        image = np.zeros((480, 640, 3), np.uint8)
        for stamp in 0, NANO // 10:
            rehearsal.process(Frame(stamp, camera, car, image=image.view))

    def process(self, frame: Frame) -> Result | None:
        """The frame's tubes, or None if it came late. Failures give STALE, never an exception."""
        self.decision = None
        if frame.detections is None:
            return self.stale(frame.stamp_ns, Reason.NO_DETECTIONS, frame.frame_id, frame.fault)
        if frame.camera is None:
            return self.stale(frame.stamp_ns, Reason.NO_CAMERA, frame.frame_id)
        try:
            window = self.scene.update(frame, frame.camera, frame.detections)
            if isinstance(window, Window):
                self._last = self._tubes(frame, window)
                return self._last
        except Exception as error:
            log.debug("frame %s failed", frame.stamp, exc_info=True)
            self.scene.reset()
            self._last = None
            return self.stale(frame.stamp_ns, Reason.FAILURE, frame.frame_id, repr(error))
        if window is Timing.LATE:
            return None
        if window is Timing.REPEATED and self._last:
            return replace(self._last, reasons=self._last.reasons | Reason.REPEATED_STAMP)
        return self.stale(frame.stamp_ns, Reason.STUCK_STAMPS, frame.frame_id)

    def stale(self, stamp_ns: int, reasons: Reason, frame_id: str, detail: str = "") -> Result:
        thresholds, coverage = self.calibrator.thresholds, self.settings.coverage
        return Result(
            stamp_ns, frame_id, reasons, coverage, detail, thresholds.coverage, thresholds.tracks
        )

    def _tubes(self, frame: Frame, window: Window) -> Result:
        settings, now = self.settings, window.now
        prediction = self.model.predict(window)
        states, reasons = self._states(now, prediction)
        self.decision = Decision(window, prediction, Estimates.of(now, prediction), states)
        listed = states.any(1) | (settings.publish_all & ~now.tracks.phantom)

        speed = max(now.ego.speed, 0.0)
        valid_range = min(now.camera.fy * PERSON_HEIGHT / SMALLEST_BOX, LONGEST_RANGE)
        if speed * REACTION + speed**2 / (2 * settings.braking) > valid_range:
            reasons |= Reason.TOO_FAST
        corridor, _ = now.path.line.at(CORRIDOR_POINTS * corridor_length(speed))
        return replace(
            self.stale(frame.stamp_ns, now.reasons | reasons, frame.frame_id),
            valid_range=valid_range,
            field_of_view=now.camera.fov,
            ego_speed=now.ego.speed,
            corridor=corridor + settings.camera_x,
            tubes=self._describe(self.decision)[listed],
        )

    def _states(self, now: Scene, prediction: Prediction) -> tuple[Array, Reason]:
        settings, logits, categories = self.settings, prediction.logits, prediction.categories
        calibrated = self._zones(settings.coverage, now.path.timed)
        zones = self.calibrator.thresholds.apply(calibrated) if settings.online else calibrated
        groups = groups_of(now.tracks.kinds, now.tracks.phantom)
        states = merge_phantoms(zones.states(logits, categories, groups), now)
        states = self._hold.apply(states, logits, now, settings.hold)

        if self._epoch != self.scene.epoch or not settings.online:
            self._epoch = self.scene.epoch
            self.calibrator.forget()
        if settings.online:
            scored = now.tracks.ids, logits, categories, groups, states > 0
            self.calibrator.observe(now, Published(*scored, calibrated, settings.coverage, now.dt))
        enough = np.isfinite(zones.lower[:, : Group.PHANTOM]).all()
        return states, Reason.NONE if enough else Reason.FEW_SAMPLES

    def _describe(self, decision: Decision) -> Tubes:
        now, estimates, settings = decision.window.now, decision.estimates, self.settings
        tracks, at, bumper = now.tracks, now.frenet, settings.camera_to_bumper
        margins = self._margins(settings.coverage, now.path.timed)
        kinds, bounds = tracks.kinds, now.camera.bounds
        features = box_features(tracks.boxes, kinds, tracks.scores, bounds, at.velocities)
        extra = self._extension.margins(features, kinds, None, settings.containment)
        widths, heights = 1 + extra[:, 0] + extra[:, 2], 1 + extra[:, 1] + extra[:, 3]
        return Tubes(
            track_id=tracks.ids,
            label=tracks.labels,
            category=decision.prediction.categories,
            phantom=tracks.phantom,
            occluder_id=tracks.occluders,
            scores=0.5 + 0.5 * np.tanh(decision.prediction.logits / 2),
            states=decision.states,
            box=tracks.boxes,
            extended_box=extended(tracks.boxes, extra, bounds),
            position=at.centres + settings.camera_x,
            yaw=np.angle(at.axes),
            size=at.sizes * columns(widths, widths, heights),
            velocity=at.velocities,
            gap=estimates.gaps(margins.gap, bumper),
            closing_speed=estimates.closing_speeds,
            time_to_collision=estimates.times_to_collision(margins.time_to_collision, bumper),
            region_centres=estimates.positions + settings.camera_x,
            region_radii=estimates.spreads * margins.regions[:, None],
            region_yaw=np.angle(estimates.sight_lines),
        )
