"""The pipeline's left half: frames in, windows out."""

from risk_tube_ros.ego.motion import EgoMotion
from risk_tube_ros.ego.predicted_path import predict_path
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.health.status import Reason
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.frenet import FrenetTracks
from risk_tube_ros.prediction.phantoms import Occluders, given_phantoms, phantoms_behind
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.prediction.window import FrameBuffer, Window
from risk_tube_ros.sensing.frame import Detections, Frame
from risk_tube_ros.sensing.validation import Timeline, Timing, usable_boxes
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.tracking.tracker import Moment, Tracker
from risk_tube_ros.tracking.tracks import Tracks


class WindowBuilder:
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

        settings, motion, dt = self.settings, self._motion, self._timeline.dt
        expected = motion.update(frame.ego, dt, settings.speed)
        ego = motion.ego
        assert ego is not None
        if expected:
            self._tracker.move(expected, ego)
            self._occluders = Occluders()
            self.epoch += 1

        found, reasons = usable_boxes(found, camera, settings.max_boxes)
        if camera.assumed:
            reasons |= Reason.ASSUMED_CAMERA
        tracks = self._tracker.update(found, Moment(dt, ego, frame.ego is not None, camera))
        path = predict_path(ego, frame.plan if frame.ego else None, frame.stamp)
        frenet = FrenetTracks.of(tracks, ego, path.line)
        if not settings.phantoms:
            phantoms, self._occluders = None, Occluders()
        elif frame.phantoms is None:
            occluders = self._occluders.update(tracks, frenet, ego, camera, path.line, dt)
            phantoms = phantoms_behind(*occluders, ego, camera)
        else:
            phantoms = given_phantoms(frame.phantoms, ego, camera)
        if phantoms:
            tracks = Tracks.join([tracks, phantoms])
            frenet = FrenetTracks.join([frenet, FrenetTracks.of(phantoms, ego, path.line)])
        appearance = self._encoder.look(frame, tracks.boxes) if self._encoder else None
        if self._encoder and not appearance:
            reasons |= Reason.NO_IMAGE
        return self._buffer.push(
            Scene(
                stamp=frame.stamp,
                dt=dt,
                camera=camera,
                ego=ego,
                acceleration=motion.acceleration,
                yaw_acceleration=motion.yaw_acceleration,
                path=path,
                tracks=tracks,
                frenet=frenet,
                appearance=appearance,
                vehicle_width=settings.vehicle_width,
                reasons=reasons | motion.reasons,
            )
        )
