"""vision_msgs/Detection2DArray to and from bytes, as Humble and later define it.

rclpy would make eleven objects for each box, mostly for a 3D pose that nothing here uses.
"""

from typing import Any, NamedTuple

from risk_tube_ros.ros import outputs
from risk_tube_ros.ros.cdr_reader import CdrReader
from risk_tube_ros.ros.cdr_writer import packed, string
from risk_tube_ros.sensing.convert import detections_from
from risk_tube_ros.sensing.frame import NANO, Detections

STAMP = "iI"  # sec, nanosec
SCORE_AND_POSE = "d48xd288x"  # of a PoseWithCovariance, only the orientation's w is not 0
BOX = "ddddd"  # x, y, theta, size_x, size_y


class DetectionArray(NamedTuple):
    header: Any
    found: Detections

    @classmethod
    def read(cls, data: bytes, classes: str | None = None) -> "DetectionArray":
        reader, centres, guesses = CdrReader(data), [], []
        (sec, nanosec), frame_id = reader.numbers(STAMP), reader.string()
        for _ in range(reader.length()):
            reader.numbers(STAMP)
            reader.string()  # frame_id
            results = range(reader.length())
            guesses.append([(reader.string(), reader.numbers(SCORE_AND_POSE)[0]) for _ in results])
            x, y, _, width, height = reader.numbers(BOX)
            centres.append((x, y, width, height))
            reader.string()  # id
        reader.finish()
        header = outputs.header(sec * NANO + nanosec, frame_id)
        return cls(header, detections_from(centres, guesses, classes))

    def serialised(self) -> bytes:
        """Each detection has the array's header, one result, and no id."""
        stamp, found = self.header.stamp, self.found
        header = (STAMP, (stamp.sec, stamp.nanosec)), string(self.header.frame_id)
        parts = [*header, ("I", (len(found),))]
        for (x1, y1, x2, y2), score, label in zip(
            found.boxes.tolist(), found.scores.tolist(), found.labels, strict=True
        ):
            results = ("I", (1,)), string(label), (SCORE_AND_POSE, (score, 1.0))
            box = BOX, ((x1 + x2) / 2, (y1 + y2) / 2, 0.0, x2 - x1, y2 - y1)
            parts += *header, *results, box, string("")
        return packed(parts)
