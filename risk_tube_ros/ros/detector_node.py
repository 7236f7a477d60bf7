"""detector_node: images in, boxes out."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped, TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from risk_tube_msgs.msg import ImageReport
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.geometry.boxes import turned_picture
from risk_tube_ros.geometry.mounting import quarter_turns
from risk_tube_ros.health.status import Reason, Status
from risk_tube_ros.ros.base import SettingsNode, Silence
from risk_tube_ros.ros.detection_array import DetectionArray
from risk_tube_ros.sensing.camera_info import camera_of
from risk_tube_ros.sensing.camera_pose import CameraPose
from risk_tube_ros.sensing.convert import frame_of, stamp_of
from risk_tube_ros.sensing.frame import ImageFault
from risk_tube_ros.sensing.image_check import ImageCheck
from risk_tube_ros.sensing.images import decode_image
from risk_tube_ros.sensing.vehicle import Vehicle
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.errors import InputError

SILENT_AFTER = 1.5  # s


class DetectorNode(SettingsNode[DetectorSettings]):
    OPTIONAL = ("twist", "/tf_static", "camera_info")

    def __init__(self) -> None:
        super().__init__("detector_node", DetectorSettings)
        self._detector = Detector(self.settings)
        self._detector.warm_up()
        if self._detector.doubt:
            self.get_logger().warning(f"the detector {self._detector.doubt}")
        self._silence, self._fault = Silence(self), ""
        self._check, self._image_fault = ImageCheck(), ImageFault.NONE
        self._vehicle = Vehicle(self.settings)
        self._figures: dict[str, float] = {"bad images dropped": 0}
        self._boxes = self.create_publisher(Detection2DArray, "detections", 1)
        self._extended = self.create_publisher(Detection2DArray, "detections/extended", 1)
        beside = f"{self.resolve_topic_name('detections')}/report"
        self._reports = self.create_publisher(ImageReport, beside, 10)
        # Odometry is optional here. It tells a frozen picture from a standstill.
        self.listen("odom", self._vehicle.odometry.add, Odometry)
        self.listen("twist", self._vehicle.add_twist, TwistStamped, TwistWithCovarianceStamped)
        self.listen(
            "/tf_static", self._vehicle.add_static_transforms, TFMessage, depth=100, latched=True
        )
        self._warm_for: set[object] = set()
        self.listen("camera_info", self._on_camera_info, CameraInfo)
        # A depth of 1 makes the newest image win, so a slow model's delay cannot grow.
        self.listen("image", self._on_image, Image, CompressedImage)

    def settings_changed(self) -> None:
        self._detector.settings = self.settings

    def health(self) -> tuple[bytes, str, Mapping[str, object]]:
        fault, level = self._fault, DiagnosticStatus.ERROR
        if self._silence.seconds > SILENT_AFTER:
            fault = self.inputs["image"].why_silent()
            self.get_logger().warning(fault, throttle_duration_sec=10)
        if self._image_fault and not fault:
            reason = Reason[f"CAMERA_{self._image_fault.name}"]
            fault = reason.text
            level = level if reason.status is Status.STALE else DiagnosticStatus.WARN
        detector = self._detector
        values = {**self._figures, "provider": detector.provider, "detector": detector.path}
        values["trial"] = detector.doubt or "passed"
        return level if fault else DiagnosticStatus.OK, fault or "ok", values

    def _on_camera_info(self, message: Any) -> None:
        """Prepare for the camera's images before the first comes, which on a GPU takes seconds."""
        camera = camera_of(message, False, None)
        if self.inputs["image"].count or not camera:
            return
        self._vehicle.camera_frame = frame_of(message)
        self._detector.mounting = CameraPose(self._vehicle, stamp_of(message)).used
        size = self.settings.image_size or (camera.width, camera.height)
        if (view := (size, self._detector.mounting)) not in self._warm_for:
            self._warm_for.add(view)
            self._detector.warm_up(size)

    def _on_image(self, message: Any) -> None:
        began, self._fault = time.perf_counter(), ""
        self._silence.end()
        stamp, self._vehicle.camera_frame = stamp_of(message), frame_of(message)
        self._detector.mounting = mounting = CameraPose(self._vehicle, stamp).used
        try:
            image = decode_image(message)
            found = self._detector.detect(image)
        except InputError as error:  # nothing is sent: an empty list would mean a clear road
            self._fault = str(error)
            self._figures["bad images dropped"] += 1
            raise
        upright = partial(turned_picture, image, quarter_turns(mounting.roll))
        seen = self._check.update(stamp, upright, self._vehicle.at(stamp))
        self._image_fault = seen.fault
        report = ImageReport(header=message.header, fault=int(seen.fault), bonnet=seen.bonnet)
        report.detector_scale = self._detector.scale(image)
        self._reports.publish(report)
        self._boxes.publish(DetectionArray(message.header, found).serialised())
        self._figures |= self.timings(began, stamp)
        if self._extended.get_subscription_count():
            extended = self._detector.extended(found, image)
            self._extended.publish(DetectionArray(message.header, extended).serialised())
