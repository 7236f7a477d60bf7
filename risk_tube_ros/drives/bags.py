"""ROS 2 and ROS 1 bags, streamed through the same assembler as live topics."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from shlex import quote
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from risk_tube_ros.drives.drive import Drive, Truth, truth_from_world
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.topics import choose_topics
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.sensing.assembler import Assembler
from risk_tube_ros.sensing.compose import Message
from risk_tube_ros.sensing.convert import detections_of, sightings_of, stamp_of
from risk_tube_ros.sensing.definitions import typestore
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.sensing.tuning import WAIT
from risk_tube_ros.support.errors import InputError

SUFFIXES = {".mcap", ".db3", ".bag"}


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in SUFFIXES


def read_bag(path: Path, settings: DriveSettings, needs_images: bool) -> Drive:
    with _opened(path) as bag:
        counts = {name: info.msgcount for name, info in bag.topics.items()}
        types = {each.topic: each.msgtype for each in bag.connections if counts[each.topic]}
    try:
        topics = choose_topics(types, settings, needs_images)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    trigger = "detections" if "detections" in topics else "image"
    needs_images = needs_images or trigger == "image"

    def frames() -> Iterator[Frame]:
        for frame, message in _assembled(path, topics, settings, trigger, needs_images):
            yield frame if trigger == "image" else replace(frame, detections=detections_of(message))

    labelled = {"objects", "odom"} <= topics.keys()
    truth = cache(partial(_truth, path, topics, settings)) if labelled else None
    return Drive(path.stem, counts[topics[trigger]], frames, truth)


def write_bag(
    path: Path, messages: Iterator[tuple[int, Message]], topics: Mapping[str, str]
) -> None:
    """Write (stamp, message) pairs as an mcap bag folder, with the topic for each role."""
    bag = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with bag:
        connections = {}
        for stamp, (role, kind, data) in messages:
            if role not in connections:
                connections[role] = bag.add_connection(topics[role], kind, typestore=typestore())
            bag.write(connections[role], stamp, data)


@contextmanager
def _opened(path: Path) -> Iterator[AnyReader]:
    try:
        bag = AnyReader([path], default_typestore=typestore())
        bag.open()
    except Exception as error:  # damage surfaces as any error of rosbags' many decoders
        raise _damaged(path, error) from None
    try:
        yield bag
    finally:
        bag.close()


def _damaged(path: Path, error: Exception) -> InputError:
    file = next(path.glob("*.mcap"), path) if path.is_dir() else path
    cures = {
        ".mcap": f"mcap recover {quote(str(file))} -o recovered.mcap",
        ".bag": f"rosbag reindex {quote(str(file))}",
        ".db3": f"sqlite3 {quote(str(file))} .recover | sqlite3 recovered.db3",
    }
    cure = cures.get(file.suffix.lower(), f"ros2 bag reindex {quote(str(path))}")
    return InputError(
        f"{path} cannot be read ({error}). If it was cut short, repair it with `{cure}`"
    )


def _messages(path: Path, topics: Mapping[str, str]) -> Iterator[tuple[str, int, Any]]:
    """Role, time of recording and message."""
    roles = {topic: role for role, topic in topics.items()}
    with _opened(path) as bag:
        try:
            for each, time, data in bag.messages([c for c in bag.connections if c.topic in roles]):
                yield roles[each.topic], time, bag.deserialize(data, each.msgtype)
        except Exception as error:  # as above
            raise _damaged(path, error) from None


def _assembled(
    path: Path, topics: Mapping[str, str], settings: DriveSettings, trigger: str, needs_images: bool
) -> Iterator[tuple[Frame, Any]]:
    """Each message of the role `trigger`, with the frame at its stamp."""
    assembler = Assembler(settings, checks_images=trigger == "detections")
    assembler.wants_images = needs_images
    takers = {
        "camera_info": assembler.add_camera_info,
        "odom": assembler.odometry.add,
        "plan": assembler.add_plan,
        "image": assembler.add_image,
        "report": assembler.add_report,
    }
    waiting, deadline = None, 0.0
    needed = {role: topic for role, topic in topics.items() if role in takers or role == trigger}
    for role, time, message in _messages(path, needed):
        if waiting and (role == trigger or time > deadline):
            yield assembler.frame(stamp_of(waiting)), waiting
            waiting = None
        if role in takers:
            takers[role](message)
        if role == trigger:
            waiting, deadline = message, time + WAIT * NANO
        if waiting and not assembler.expects_more(stamp_of(waiting)):
            yield assembler.frame(stamp_of(waiting)), waiting
            waiting = None
    if waiting:
        yield assembler.frame(stamp_of(waiting)), waiting


def _truth(path: Path, topics: Mapping[str, str], settings: DriveSettings) -> Truth:
    stamps, egos, cameras, seen = list[float](), [], [], []
    for frame, message in _assembled(path, topics, settings, "objects", needs_images=False):
        if frame.ego and frame.camera:
            stamps.append(frame.stamp)
            egos.append(frame.ego)
            cameras.append(frame.camera)
            seen.append(sightings_of(message))
    if not stamps or stamps != sorted(set(stamps)):
        raise InputError(
            f"{path} needs odometry, camera info and advancing stamps: record it again"
        )
    return truth_from_world(Trajectory.of(stamps, egos), Sightings.join(seen), cameras)
