"""Whether the tubes can be trusted, and if not, why."""

from enum import IntEnum, IntFlag


class Status(IntEnum):
    STALE = 0
    DEGRADED = 1
    OK = 2


class Reason(IntFlag):
    """The values are those in RiskTubeArray.msg."""

    NONE = 0
    NO_DETECTIONS = 1
    NO_CAMERA = 2
    STUCK_STAMPS = 4
    FAILURE = 8
    NO_ODOMETRY = 16
    ASSUMED_CAMERA = 32
    FEW_SAMPLES = 64
    REVERSING = 128
    TOO_FAST = 256
    BOXES_DROPPED = 512
    BAD_BOXES = 1024
    REPEATED_STAMP = 2048
    NO_IMAGE = 4096
    CAMERA_COVERED = 8192
    CAMERA_DAZZLED = 16384
    CAMERA_FROZEN = 32768
    CAMERA_FOGGED = 65536
    FROZEN_BOXES = 131072
    LATE_BOXES = 262144
    TWIST_MISMATCH = 524288
    ODOMETRY_MISMATCH = 1048576
    MISFIT_BOXES = 2097152
    MISFIT_CLASSES = 4194304
    WRONG_MOUNTING = 8388608
    OLD_CALIBRATION = 16777216
    VIDEO_MISMATCH = 33554432

    def when(self, condition: object) -> "Reason":
        return self if condition else Reason.NONE

    @property
    def status(self) -> Status:
        if self & FATAL:
            return Status.STALE
        return Status.DEGRADED if self else Status.OK

    @property
    def text(self) -> str:
        return "; ".join(text for reason, text in TEXTS.items() if reason & self) if self else ""


FATAL = Reason.NO_DETECTIONS | Reason.NO_CAMERA | Reason.STUCK_STAMPS | Reason.FAILURE
FATAL |= Reason.CAMERA_COVERED | Reason.CAMERA_DAZZLED | Reason.CAMERA_FROZEN
TEXTS = {
    Reason.NO_DETECTIONS: "no detections",
    Reason.NO_CAMERA: "no camera info: publish it, or set fov, image_width and image_height",
    Reason.STUCK_STAMPS: "stamps are zero or do not advance: stamp each image at its capture",
    Reason.FAILURE: "this frame could not be processed",
    Reason.NO_ODOMETRY: "no odometry",
    Reason.ASSUMED_CAMERA: "assumed camera: no usable camera info for these images, so set fov",
    Reason.FEW_SAMPLES: "too few samples in the calibration for this coverage, so nothing is clear",
    Reason.REVERSING: "reversing: the camera looks the other way",
    Reason.TOO_FAST: "too fast to stop within valid_range",
    Reason.BOXES_DROPPED: "more boxes than max_boxes: the nearest were kept",
    Reason.BAD_BOXES: "some boxes were not finite, had no size or lay outside the image",
    Reason.REPEATED_STAMP: "the stamp repeats, so these are the tubes of its first frame",
    Reason.NO_IMAGE: "the visual model got no image with this stamp",
    Reason.CAMERA_COVERED: "the camera is covered: its picture is dark or blank",
    Reason.CAMERA_DAZZLED: "the camera is dazzled: its picture is washed out",
    Reason.CAMERA_FROZEN: "the camera is frozen: its picture repeats",
    Reason.CAMERA_FOGGED: "the camera is fogged: its picture has little detail",
    Reason.FROZEN_BOXES: "the boxes are frozen: they repeat while the vehicle moves",
    Reason.LATE_BOXES: "the boxes are older than the braking allows",
    Reason.TWIST_MISMATCH: "the odometry's twist contradicts its poses: check units, sign, frame",
    Reason.ODOMETRY_MISMATCH: "the odometry contradicts the boxes: everything seems to come nearer",
    Reason.MISFIT_BOXES: "the boxes are not in the camera's pixels: set network_width",
    Reason.MISFIT_CLASSES: "the classes do not fit their boxes: publish names, or set classes",
    Reason.WRONG_MOUNTING: "the camera does not look where its mounting says: check pitch and yaw",
    Reason.OLD_CALIBRATION: "the calibration is from another release: run `risk-tube calibrate`",
    Reason.VIDEO_MISMATCH: "the odometry contradicts the pictures: check it, and camera_height",
}
