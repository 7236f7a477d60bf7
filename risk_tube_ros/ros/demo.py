"""A drive through both real nodes, and what a subscriber then receives."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from sensor_msgs.msg import Image

from risk_tube_msgs.msg import RiskTubeArray
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.geometry.risk import State
from risk_tube_ros.health.status import Reason, Status
from risk_tube_ros.ros import wiring
from risk_tube_ros.ros.player import player
from risk_tube_ros.ros.wiring import isolate, node_process
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.images import decode_image
from risk_tube_ros.settings import NODE_SETTINGS
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

START_UP = 120.0  # s; TensorRT may have an engine to build
ANSWER = 5.0  # s for a frame
GLYPHS = {State.CLEAR: ".", State.AMBIGUOUS: "?", State.RISK: "#"}


def describe(tubes: Any) -> str:
    """One line, in which each tube shows its 8 steps."""
    parts = map(_describe_tube, sorted(tubes.tubes, key=lambda tube: tube.gap))
    stamp, status = stamp_of(tubes) / NANO, Status(tubes.status)
    return f"{stamp:7.1f} s  {status.name:8}  {'   '.join(parts) or '-'}"


def _describe_tube(tube: Any) -> str:
    name = f"hidden {tube.label}" if tube.phantom else f"{tube.label} {tube.track_id}"
    return f"{name} [{''.join(GLYPHS[state] for state in tube.states)}] {tube.gap:.0f} m"


def through_the_nodes(
    drive: Drive, settings: DriveSettings, draw: Callable[[float, Array], None]
) -> Iterator[Any]:
    """Yield the RiskTubeArray of each frame. A slow machine slows the drive, and loses no frame."""
    isolate()
    first, topics = next(drive.frames(), None), wiring.bridge_topics()
    if first is None:
        raise InputError(f"{drive.name} has no frames: name another drive")
    given = settings.model_dump(exclude_defaults=True)
    given.pop("network_width", None)  # the drive's boxes are in the image's pixels by now
    if first.camera:
        given |= first.camera.mounting.as_settings()
    names = ["risk_tube_node", *["detector_node"] * (first.image is not None)]

    with ExitStack() as stack:
        nodes = [
            stack.enter_context(node_process(name, topics, _parameters(name, given)))
            for name in names
        ]
        node = stack.enter_context(player(topics, wiring.ROLE_NAME))
        tubes, pictures = dict[int, Any](), dict[int, Any]()

        def keep(into: dict[int, Any]) -> Callable[[Any], None]:
            return lambda message: into.update({stamp_of(message): message})

        node.create_subscription(RiskTubeArray, "/risk_tubes", keep(tubes), 10)
        node.create_subscription(Image, "/risk_tubes/image", keep(pictures), 10)

        def ended() -> bool:
            return any(process.poll() is not None for process in nodes)

        def ready() -> bool:
            return bool(pictures) and node.count_publishers("/detections") == len(nodes) - 1

        def answer() -> Any:
            drawn = (each for at, each in tubes.items() if at in pictures)
            return next((each for each in drawn if _answers(each, stamp)), None)

        node.wait(START_UP, lambda: ended() or ready())
        for frame in node.play(drive, 1.0, 0.0):
            stamp = frame.stamp_ns
            tubes.clear()
            pictures.clear()
            node.wait(ANSWER, lambda: ended() or answer())
            if ended():
                raise InputError("a node has ended: its own error above says why")
            message = answer() or tubes.get(stamp)
            if message and stamp_of(message) in pictures:
                draw(frame.stamp, decode_image(pictures[stamp_of(message)]))
                yield message


def _answers(tubes: Any, stamp: int) -> bool:
    """A STALE answer has the node's time for a stamp. The watchdog's messages are no answer."""
    if tubes.status == Status.STALE:
        return not tubes.reasons & Reason.NO_DETECTIONS
    return stamp_of(tubes) == stamp


def _parameters(node: str, given: Mapping[str, object]) -> dict[str, object]:
    own = {name: value for name, value in given.items() if name in NODE_SETTINGS[node].model_fields}
    return {**own, "use_sim_time": True}
