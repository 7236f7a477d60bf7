"""The files of ROS 2 and ROS 1 bags: their topics, and their messages in order."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from risk_tube_ros.sensing.compose import Message
from risk_tube_ros.sensing.definitions import typestore
from risk_tube_ros.support.errors import InputError

SUFFIXES = {".mcap", ".db3", ".bag"}


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in SUFFIXES


class Topic(NamedTuple):
    type: str
    length: int  # messages


def topics_in(path: Path) -> dict[str, Topic]:
    """Those that have messages, by name."""
    with _opened(path) as bag:
        counts = {name: info.msgcount for name, info in bag.topics.items()}
        used = (each for each in bag.connections if counts[each.topic])
        return {each.topic: Topic(each.msgtype, counts[each.topic]) for each in used}


def messages_in(
    path: Path, topics: Collection[str], notes: set[str]
) -> Iterator[tuple[str, int, Any]]:
    """Topic, time of recording and message. What had to be assumed is added to `notes`."""
    with _opened(path) as bag:
        try:
            for each, time, data in bag.messages([c for c in bag.connections if c.topic in topics]):
                yield each.topic, time, bag.deserialize(data, each.msgtype)
        except Exception as error:  # damage surfaces as any error of rosbags' many decoders
            raise _damaged(path, error) from None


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
    except Exception as error:  # as above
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
