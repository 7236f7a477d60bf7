"""detector_node: images in, boxes out."""

import time
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.ros.base import SettingsNode, Silence
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.images import decode_image
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.errors import InputError

SILENT_AFTER = 1.5  # s


class DetectorNode(SettingsNode[DetectorSettings]):
    def __init__(self) -> None:
        super().__init__("detector_node", DetectorSettings)
        self._detector = Detector(self.settings)
        self._detector.warm_up()
        self._silence, self._fault = Silence(self), ""
        self._figures: dict[str, float] = {"bad images dropped": 0}
        self._boxes = self.create_publisher(Detection2DArray, "detections", 1)
        self._extended = self.create_publisher(Detection2DArray, "detections/extended", 1)
        # A depth of 1 makes the newest image win, so a slow model's delay cannot grow.
        self.listen("image", self._on_image, Image, CompressedImage)

    def settings_changed(self) -> None:
        self._detector.settings = self.settings

    def health(self) -> tuple[bytes, str, Mapping[str, object]]:
        fault = self._fault
        if self._silence.seconds > SILENT_AFTER:
            fault = self.inputs["image"].why_silent()
            self.get_logger().warning(fault, throttle_duration_sec=10)
        detector = self._detector
        values = {**self._figures, "provider": detector.provider, "detector": detector.path}
        return DiagnosticStatus.ERROR if fault else DiagnosticStatus.OK, fault or "ok", values

    def _on_image(self, message: Any) -> None:
        began, self._fault = time.perf_counter(), ""
        self._silence.end()
        try:
            image = decode_image(message)
            found = self._detector.detect(image)
        except InputError as error:  # nothing is sent: an empty list would mean a clear road
            self._fault = str(error)
            self._figures["bad images dropped"] += 1
            raise
        self._boxes.publish(detection_array(message.header, found))
        self._figures |= self.timings(began, stamp_of(message))
        if self._extended.get_subscription_count():
            extended = self._detector.extended(found, image)
            self._extended.publish(detection_array(message.header, extended))


def detection_array(header: Any, found: Detections) -> Any:
    message = Detection2DArray(header=header)
    for (x1, y1, x2, y2), score, label in zip(
        found.boxes.tolist(), found.scores.tolist(), found.labels, strict=True
    ):
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = label, score
        each = Detection2D(header=header, results=[result])
        each.bbox.center.position.x, each.bbox.center.position.y = (x1 + x2) / 2, (y1 + y2) / 2
        each.bbox.size_x, each.bbox.size_y = x2 - x1, y2 - y1
        message.detections.append(each)
    return message
