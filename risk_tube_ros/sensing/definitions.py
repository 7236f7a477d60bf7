"""Message types that rosbags does not know, for bags that do not embed their definitions."""

from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

VISION_MSGS = {
    "Point2D": ["float64 x", "float64 y"],
    "Pose2D": ["Point2D position", "float64 theta"],
    "BoundingBox2D": ["Pose2D center", "float64 size_x", "float64 size_y"],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "ObjectHypothesisWithPose": [
        "ObjectHypothesis hypothesis", "geometry_msgs/PoseWithCovariance pose",
    ],
    "Detection2D": [
        "std_msgs/Header header", "ObjectHypothesisWithPose[] results", "BoundingBox2D bbox",
        "string id",
    ],
    "Detection2DArray": ["std_msgs/Header header", "Detection2D[] detections"],
}  # fmt: skip
# Version 2. Galactic's version 3 has other names than today's, but the same bytes.
FOXY_VISION_MSGS = {
    "BoundingBox2D": ["geometry_msgs/Pose2D center", "float64 size_x", "float64 size_y"],
    "ObjectHypothesisWithPose": [
        "string id", "float64 score", "geometry_msgs/PoseWithCovariance pose",
    ],
    "Detection2D": [
        "std_msgs/Header header", "ObjectHypothesisWithPose[] results", "BoundingBox2D bbox",
        "sensor_msgs/Image source_img", "bool is_tracking", "string tracking_id",
    ],
    "Detection2DArray": VISION_MSGS["Detection2DArray"],
}  # fmt: skip
DERIVED_OBJECT_MSGS = {
    "Object": [
        "std_msgs/Header header", "uint32 id", "uint8 detection_level", "bool object_classified",
        "geometry_msgs/Pose pose", "geometry_msgs/Twist twist", "geometry_msgs/Accel accel",
        "geometry_msgs/Polygon polygon", "shape_msgs/SolidPrimitive shape", "uint8 classification",
        "uint8 classification_certainty", "uint32 classification_age",
    ],
    "ObjectArray": ["std_msgs/Header header", "Object[] objects"],
}  # fmt: skip
RISK_TUBE_MSGS = {
    "ImageReport": [
        "std_msgs/Header header", "uint8 fault", "float32 detector_scale", "float32 bonnet",
    ],
}  # fmt: skip
AUTOWARE_VEHICLE_MSGS = {"TurnIndicatorsReport": ["builtin_interfaces/Time stamp", "uint8 report"]}
FFMPEG_MSGS = {
    "FFMPEGPacket": [
        "std_msgs/Header header", "int32 width", "int32 height", "string encoding", "uint64 pts",
        "uint8 flags", "bool is_bigendian", "uint8[] data",
    ],
}  # fmt: skip
FOXGLOVE_MSGS = {
    "CompressedVideo": [
        "builtin_interfaces/Time timestamp", "string frame_id", "uint8[] data", "string format",
    ],
}  # fmt: skip


@cache
def typestore() -> Typestore:
    """The types of Humble and later."""
    return _extended(
        Stores.ROS2_HUMBLE,
        vision_msgs=VISION_MSGS,
        derived_object_msgs=DERIVED_OBJECT_MSGS,
        risk_tube_msgs=RISK_TUBE_MSGS,
        autoware_vehicle_msgs=AUTOWARE_VEHICLE_MSGS,
        autoware_auto_vehicle_msgs=AUTOWARE_VEHICLE_MSGS,
        ffmpeg_image_transport_msgs=FFMPEG_MSGS,
        foxglove_msgs=FOXGLOVE_MSGS,
    )


@cache
def foxy_typestore() -> Typestore:
    """Foxy's types. Its detections differ, and so do the shapes of its objects."""
    return _extended(
        Stores.ROS2_FOXY, vision_msgs=FOXY_VISION_MSGS, derived_object_msgs=DERIVED_OBJECT_MSGS
    )


def _extended(base: Stores, **packages: dict[str, list[str]]) -> Typestore:
    store = get_typestore(base)
    for package, messages in packages.items():
        for name, fields in messages.items():
            store.register(get_types_from_msg("\n".join(fields), f"{package}/msg/{name}"))
    return store
