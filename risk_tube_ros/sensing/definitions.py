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


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    for package, messages in (
        ("vision_msgs", VISION_MSGS),
        ("derived_object_msgs", DERIVED_OBJECT_MSGS),
        ("risk_tube_msgs", RISK_TUBE_MSGS),
    ):
        for name, fields in messages.items():
            store.register(get_types_from_msg("\n".join(fields), f"{package}/msg/{name}"))
    return store
