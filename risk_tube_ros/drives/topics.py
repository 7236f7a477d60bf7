"""Which of a bag's topics plays which role."""

from collections.abc import Callable, Mapping
from typing import Any

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.video_topics import FFMPEG_PACKET, FOXGLOVE_VIDEO
from risk_tube_ros.sensing import turn_signal
from risk_tube_ros.sensing.convert import frame_of
from risk_tube_ros.sensing.images import REPUBLISH, is_depth
from risk_tube_ros.support.errors import InputError

PICTURES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
TYPES = {
    "detections": {"vision_msgs/msg/Detection2DArray"},
    "image": {*PICTURES, FFMPEG_PACKET, FOXGLOVE_VIDEO},
    "camera_info": {"sensor_msgs/msg/CameraInfo"},
    "odom": {"nav_msgs/msg/Odometry"},
    "twist": {"geometry_msgs/msg/TwistStamped", "geometry_msgs/msg/TwistWithCovarianceStamped"},
    "imu": {"sensor_msgs/msg/Imu"},
    "tf": {"tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"},
    "plan": {"nav_msgs/msg/Path"},
    "points": {"sensor_msgs/msg/PointCloud2"},
    "depth": PICTURES,
    "turn_signal": {turn_signal.PLAIN, *turn_signal.REPORTS},
    "objects": {"derived_object_msgs/msg/ObjectArray"},
}
# These are left out, with a note, if several fit.
OPTIONAL = {"twist", "imu", "tf", "points", "depth", "turn_signal"}
STAND_INS = {"twist": "odom", "imu": "odom", "depth": "points"}  # not looked for beside these
REPORT = "risk_tube_msgs/msg/ImageReport"
THEORA = "theora_image_transport/msg/Packet"
OUR_OUTPUTS = ("/risk_tubes/image", "/risk_tubes/points", "/detections/extended")
# The suffixes of image_transport, the best first.
TRANSPORTS = (
    "",
    "/compressed",
    "/compressedDepth",
    "/ffmpeg",
    "/foxglove",
    "/h264",
    "/h265",
    "/zstd",
)
PROCESSED = {"image_raw", "image_color", "image_mono", "image_rect", "image_rect_color"}
COMMANDS = ("cmd", "command", "target", "desired")  # in the names of twists that measure nothing


class TopicChoice:
    """`chosen` has the topic for each role. It asks only when several fit, and one is needed."""

    def __init__(
        self,
        types: Mapping[str, str],
        first: Callable[[str], Any],
        settings: DriveSettings,
        needs_images: bool,
    ) -> None:
        """`types` are by topic, and `first` gives a topic's first message."""
        self._types, self._first, self._settings = types, first, settings
        self.chosen: dict[str, str] = {}
        self.notes: set[str] = set()
        for role in TYPES:
            self._choose(role, needs_images)
        if not {"image", "detections"} & self.chosen.keys():
            raise InputError(
                "there are neither camera images nor detections, "
                f"only: {', '.join(types) or 'nothing'}"
                + f". For a Theora topic, {REPUBLISH}"
                * (THEORA in types.values())
            )
        self._add_companions()

    def _choose(self, role: str, needs_images: bool) -> None:
        fitting = sorted(topic for topic, kind in self._types.items() if kind in TYPES[role])
        flag = f"--{role.replace('_', '-')}-topic"
        if named := getattr(self._settings, f"{role}_topic"):
            options = ", ".join(fitting) or "it has none"
            if not (fitting := [each for each in fitting if each.strip("/") == named.strip("/")]):
                raise InputError(
                    f"there is no {role} topic {named}: give {flag} one of its own ({options})"
                )
        elif STAND_INS.get(role) in self.chosen:
            return
        else:
            fitting = self._likeliest([t for t in fitting if not t.endswith(OUR_OUTPUTS)], role)
        dispensable = role == "image" and "detections" in self.chosen and not needs_images
        cure = f"choose one of {', '.join(fitting)} with {flag}"
        if len(fitting) == 1:
            self.chosen[role] = fitting[0]
        elif fitting and (dispensable or role in OPTIONAL):
            self.notes.add(f"no {role} topic was used: {cure}")
        elif fitting:
            raise InputError(f"several topics could be the {role}: {cure}")

    def _likeliest(self, topics: list[str], role: str) -> list[str]:
        if role == "image":
            return self._colour_images(_one_transport(topics))
        if role == "depth":
            topics = [each for each in _one_transport(topics) if is_depth(self._first(each))]
            return _preferring(topics, lambda topic: "aligned" in topic or "registered" in topic)
        if role == "twist":
            return [each for each in topics if not any(word in each for word in COMMANDS)]
        if role == "imu":
            return _preferring(topics, lambda topic: f"{topic}_raw" in topics)
        if role == "turn_signal":
            return [each for each in topics if not is_other_number(each, self._types[each])]
        if role == "tf":
            dynamic = [each for each in topics if not each.endswith("_static")]
            return _preferring(dynamic, lambda topic: topic.strip("/") == "tf")
        neighbour = {"camera_info": "image", "objects": "odom"}.get(role, "")
        topics = _beside(self.chosen.get(neighbour, ""), topics) or topics
        return self._of_the_boxes(topics) if role == "camera_info" else topics

    def _colour_images(self, topics: list[str]) -> list[str]:
        """One camera may have depth and infrared images, and image_proc's copies."""
        topics = self._of_the_boxes([each for each in topics if not is_depth(self._first(each))])
        topics = _preferring(topics, lambda topic: "infra" not in topic and "/ir/" not in topic)
        cameras, _, names = zip(*(_plain(t).rpartition("/") for t in topics or [""]), strict=True)
        if len(set(cameras)) == 1 and PROCESSED.issuperset(names):
            topics = _preferring(topics, lambda t: ("_rect" in t) == self._settings.rectified)
            topics = _preferring(topics, lambda t: _plain(t).endswith(("_raw", "_color")))
            topics = topics[-1:]
        return topics

    def _of_the_boxes(self, topics: list[str]) -> list[str]:
        """Those in the detections' frame, if there are any."""
        if len(topics) < 2 or "detections" not in self.chosen:
            return topics
        frame = frame_of(self._first(self.chosen["detections"]))
        return _preferring(topics, lambda topic: frame_of(self._first(topic)) == frame)

    def _add_companions(self) -> None:
        chosen, types = self.chosen, self._types
        if types.get(report := f"{chosen.get('detections')}/report") == REPORT:
            chosen["report"] = report
        static = [t for t in sorted(types) if types[t] in TYPES["tf"] and t.endswith("_static")]
        if static := _preferring(
            static, lambda topic: topic == f"{chosen.get('tf', '/tf')}_static"
        ):
            chosen["tf_static"] = static[0]
        infos = [topic for topic in types if types[topic] in TYPES["camera_info"]]
        for topic in _beside(chosen.get("depth", ""), infos):
            if topic != chosen.get("camera_info"):
                chosen["depth_info"] = topic


def is_other_number(topic: str, kind: str) -> bool:
    """Whether it is an Int8 whose name does not say that it is the turn signal."""
    return kind == turn_signal.PLAIN and topic.rpartition("/")[2] != "turn_signal"


def _preferring(topics: list[str], preferred: Callable[[str], bool]) -> list[str]:
    return list(filter(preferred, topics)) or topics


def _plain(topic: str) -> str:
    """Without image_transport's suffix."""
    return min((topic.removesuffix(suffix) for suffix in TRANSPORTS), key=len)


def _one_transport(topics: list[str]) -> list[str]:
    """Of the same images in several transports, the best."""
    return [
        next(plain + suffix for suffix in TRANSPORTS if plain + suffix in topics)
        for plain in sorted(set(map(_plain, topics)))
    ]


def _beside(neighbour: str, topics: list[str]) -> list[str]:
    """The one topic whose namespace is nearest above the neighbour, if there is one."""
    above = [each for each in topics if neighbour.startswith(each.rpartition("/")[0] + "/")]
    depths = [each.count("/") for each in above]
    return [above[depths.index(max(depths))]] if depths.count(max(depths, default=0)) == 1 else []
