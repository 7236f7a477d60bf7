"""Which of a bag's topics plays which role."""

from collections.abc import Mapping

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.support.errors import InputError

TYPES = {
    "detections": {"vision_msgs/msg/Detection2DArray"},
    "image": {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"},
    "camera_info": {"sensor_msgs/msg/CameraInfo"},
    "odom": {"nav_msgs/msg/Odometry"},
    "plan": {"nav_msgs/msg/Path"},
    "objects": {"derived_object_msgs/msg/ObjectArray"},
}
REPORT = "risk_tube_msgs/msg/ImageReport"
OUR_OUTPUTS = ("/risk_tubes/image", "/detections/extended")


def choose_topics(
    types: Mapping[str, str], settings: DriveSettings, needs_images: bool
) -> dict[str, str]:
    """Topic by role, from the bag's type by topic. It asks only when several fit."""
    chosen: dict[str, str] = {}
    for role, wanted in TYPES.items():
        fitting = sorted(t for t in types if types[t] in wanted)
        flag = f"--{role.replace('_', '-')}-topic"
        if named := getattr(settings, f"{role}_topic"):
            matches = [topic for topic in fitting if topic.strip("/") == named.strip("/")]
            if not matches:
                options = ", ".join(fitting) or "it has none"
                raise InputError(
                    f"the bag has no {role} topic {named}: give {flag} one of its own ({options})"
                )
            fitting = matches
        else:
            fitting = _likeliest([t for t in fitting if not t.endswith(OUR_OUTPUTS)], role, chosen)
        dispensable = role == "image" and "detections" in chosen and not needs_images
        if len(fitting) > 1 and not dispensable:
            raise InputError(
                f"several topics could be the {role}: "
                f"choose one of {', '.join(fitting)} with {flag}"
            )
        if len(fitting) == 1:
            chosen[role] = fitting[0]
    if not {"image", "detections"} & chosen.keys():
        raise InputError(
            f"the bag has neither images nor detections, only: {', '.join(types) or 'nothing'}"
        )
    if "detections" in chosen and types.get(report := f"{chosen['detections']}/report") == REPORT:
        chosen["report"] = report
    return chosen


def _likeliest(topics: list[str], role: str, chosen: Mapping[str, str]) -> list[str]:
    if role == "image":  # the same images twice
        return [t for t in topics if t.removesuffix("/compressed") not in set(topics) - {t}]
    neighbour = {"camera_info": "image", "objects": "odom"}.get(role, "")
    beside = [t for t in topics if chosen.get(neighbour, "").startswith(t.rpartition("/")[0] + "/")]
    unique = beside and len({len(t) for t in beside}) == len(beside)
    return [max(beside, key=len)] if unique else topics
