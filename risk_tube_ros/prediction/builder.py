"""The pipeline's left half: frames in, windows out."""

from risk_tube_ros.ego.motion import EgoMotion
from risk_tube_ros.ego.predicted_path import course_of
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.health.status import Reason
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.frenet import Layout
from risk_tube_ros.prediction.phantoms import Occluders, given_phantoms, phantoms_behind
from risk_tube_ros.prediction.scene import Observation
from risk_tube_ros.prediction.window import FrameBuffer, Window
from risk_tube_ros.sensing.frame import Detections, Frame
from risk_tube_ros.sensing.validation import Timeline, Timing, usable_boxes
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.tracking.tracker import Moment, Tracker
from risk_tube_ros.tracking.tracks import Tracks


class Scene:
    def __init__(self, settings: TubeSettings, encoder: Encoder | None = None) -> None:
        self.settings, self._encoder = settings, encoder
        self.epoch = 0  # counts the breaks across which positions cannot be compared
        self._timeline = Timeline()
        self._tracker = Tracker()
        self.reset()

    def reset(self) -> None:
        self.epoch += 1
        self._tracker.reset()
        self._motion = EgoMotion()
        self._occluders = Occluders()
        self._buffer = FrameBuffer()

    def update(self, frame: Frame, camera: Camera, found: Detections) -> Window | Timing:
        """The frame's window, or what is wrong with its stamp."""
        timing = self._timeline.judge(frame.stamp_ns)
        if timing is Timing.RESTART:
            self.reset()
        elif timing is not Timing.NEXT:
            return timing

        settings, motion, seconds = self.settings, self._motion, self._timeline.seconds
        expected = motion.update(frame.ego, seconds, settings.speed)
        ego = motion.ego
        assert ego is not None
        if expected:
            self._tracker.move(expected, ego)
            self._occluders = Occluders()
            self.epoch += 1

        found, reasons = usable_boxes(found, camera, settings.max_boxes)
        if camera.assumed:
            reasons |= Reason.ASSUMED_CAMERA
        tracks = self._tracker.update(found, Moment(seconds, ego, frame.ego is not None, camera))
        course = course_of(ego, frame.plan if frame.ego else None, frame.stamp)
        layout = Layout.of(tracks, ego, course.path)
        if not settings.phantoms:
            phantoms, self._occluders = None, Occluders()
        elif frame.phantoms is None:
            occluders = self._occluders.update(tracks, layout, ego, camera, course.path, seconds)
            phantoms = phantoms_behind(*occluders, ego, camera)
        else:
            phantoms = given_phantoms(frame.phantoms, ego, camera)
        if phantoms:
            tracks = Tracks.join([tracks, phantoms])
            layout = Layout.join([layout, Layout.of(phantoms, ego, course.path)])
        appearance = self._encoder.look(frame, tracks.boxes) if self._encoder else None
        if self._encoder and not appearance:
            reasons |= Reason.NO_IMAGE
        return self._buffer.push(
            Observation(
                stamp=frame.stamp,
                seconds=seconds,
                camera=camera,
                ego=ego,
                acceleration=motion.acceleration,
                yaw_acceleration=motion.yaw_acceleration,
                course=course,
                tracks=tracks,
                layout=layout,
                appearance=appearance,
                vehicle_width=settings.vehicle_width,
                reasons=reasons | motion.reasons,
            )
        )
