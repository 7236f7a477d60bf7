"""The three-frame buffer: the tracked scene 1 s ago, 0.5 s ago and now, chosen by stamp."""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from risk_tube_ros.ego.motion import EgoMotion
from risk_tube_ros.ego.plan_check import PlanCheck
from risk_tube_ros.ego.predicted_path import predict_path
from risk_tube_ros.geometry.risk import STEP, STEPS
from risk_tube_ros.prediction import tuning
from risk_tube_ros.prediction.appearance import LOOK_FEATURES, SCENE_SHAPE, Encoder
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.prediction.frenet import FrenetTracks
from risk_tube_ros.prediction.phantoms import Occluders, given_phantoms, phantoms_behind
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.prediction.trails import Trails
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array, lookup
from risk_tube_ros.tracking.tracks import Tracks

AGES = (2 * STEP, STEP, 0.0)


@dataclass(frozen=True)
class Window:
    frames: tuple[Scene | None, ...]  # oldest first; None where there was no frame
    now: Scene

    def aligned(self, rows: list[Array | None], width: int) -> Array:
        """(N, 3, width): each frame's rows by the present tracks, and 0 where one was absent."""
        ids = self.now.tracks.ids
        table = np.zeros((len(ids), len(AGES), width), np.float32)
        for slot, (frame, values) in enumerate(zip(self.frames, rows, strict=True)):
            if frame and values is not None:
                index, present = lookup(ids, frame.tracks.ids)
                table[present, slot] = values.take(index[present], 0)
        return table

    def inputs(self, names: FeatureNames, visual: bool = False) -> dict[str, Array]:
        """What the network takes."""
        absent = np.zeros(len(names.ego), np.float32)
        objects = [names.of(each, "objects") if each else None for each in self.frames]
        inputs = {
            "objects": self.aligned(objects, len(names.objects)),
            "ego": np.array([[names.of(each, "ego") if each else absent for each in self.frames]]),
            "steps": names.of(self.now, "steps"),
        }
        if visual:
            seen = [frame.appearance if frame else None for frame in self.frames]
            blank = np.zeros(SCENE_SHAPE, np.float32)
            inputs["looks"] = self.aligned(
                [each.looks if each else None for each in seen], LOOK_FEATURES
            )
            inputs["clip"] = np.array([[each.scene if each else blank for each in seen]])
        return inputs


def input_shapes(names: FeatureNames, objects: int, visual: bool) -> dict[str, tuple[int, ...]]:
    """Those of Window.inputs."""
    shapes = {
        "objects": (objects, len(AGES), len(names.objects)),
        "ego": (1, len(AGES), len(names.ego)),
        "steps": (objects, STEPS, len(names.steps)),
    }
    seen = {"looks": (objects, len(AGES), LOOK_FEATURES), "clip": (1, len(AGES), *SCENE_SHAPE)}
    return {**shapes, **seen} if visual else {**shapes}


class WindowBuilder:
    def __init__(self, encoder: Encoder | None = None) -> None:
        self._encoder, self._occluders, self._plans = encoder, Occluders(), PlanCheck()
        self._frames: deque[Scene] = deque()

    def update(
        self, frame: ValidFrame, motion: EgoMotion, tracks: Tracks, settings: TubeSettings
    ) -> Window:
        """Predict the ego's path, add phantoms to the tracks, and buffer that scene."""
        source, ego, phantoms = frame.source, motion.ego, None
        if frame.restarted:
            self._frames.clear()
            self._plans = PlanCheck()
        if frame.restarted or motion.jumped_from or not settings.phantoms:
            self._occluders = Occluders()
        errors = self._plans.update(source.plan, motion, source.stamp)
        path = predict_path(motion, source.plan, source.stamp, errors)
        frenet = FrenetTracks.of(tracks, ego, path.line)
        if settings.phantoms and source.phantoms is not None:
            phantoms = given_phantoms(source.phantoms, ego, frame.camera)
        elif settings.phantoms:
            occluders = self._occluders.update(tracks, frenet, ego, frame, path.line, settings)
            phantoms = phantoms_behind(*occluders, ego, frame.camera)
        if phantoms:
            tracks = Tracks.join([tracks, phantoms])
            frenet = FrenetTracks.join([frenet, FrenetTracks.of(phantoms, ego, path.line)])
        appearance = self._encoder.look(source, tracks.boxes) if self._encoder else None
        last = self._frames[-1].trails if self._frames and not motion.jumped_from else None
        trails = Trails.of(tracks, last, frame.dt)
        return self._push(Scene(frame, motion, settings, path, tracks, frenet, trails, appearance))

    def _push(self, now: Scene) -> Window:
        self._frames.append(now)
        while now.stamp - self._frames[0].stamp > AGES[0] + tuning.TOLERANCE:
            self._frames.popleft()
        older = (self._nearest(now.stamp - age) for age in AGES[:-1])
        return Window((*older, now), now)

    def _nearest(self, stamp: float) -> Scene | None:
        # Rounding settles ties in the same way whatever the clock's epoch.
        after = bisect_left(self._frames, stamp, key=attrgetter("stamp"))
        errors = {
            index: round(abs(self._frames[index].stamp - stamp), 4)
            for index in (max(after - 1, 0), after)
        }
        nearest = min(errors, key=errors.__getitem__)
        return self._frames[nearest] if errors[nearest] < tuning.TOLERANCE else None
