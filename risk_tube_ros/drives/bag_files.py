"""The files of ROS 2 and ROS 1 bags: their topics, and their messages in order."""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from risk_tube_ros.drives.bag_stamps import Recorded, missing_stamps, restamped
from risk_tube_ros.drives.video_topics import as_compressed_image, with_video_decoded
from risk_tube_ros.sensing.compose import Message
from risk_tube_ros.sensing.definitions import foxy_typestore, typestore
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import files_in

REPAIRS = {
    ".mcap": "mcap recover {} -o recovered.mcap",
    ".db3": "sqlite3 {} .recover | sqlite3 recovered.db3",
    ".bag": "rosbag reindex {}",
}
PART_NUMBER = re.compile(r"_\d+\.|^\d+_")  # where recorders put it in a file's name


class Topic(NamedTuple):
    type: str
    length: int  # messages


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in REPAIRS


def is_split_bag(folder: Path) -> bool:
    """Whether the folder's bag files are numbered as the parts of one recording."""
    names = [file.name for file in (*files_in(folder, REPAIRS), *folder.glob("*.zstd"))]
    alike = len({re.sub(r"\d+|\.zstd$", "", name) for name in names}) == 1
    return alike and all(map(PART_NUMBER.search, names))


def topics_in(path: Path) -> dict[str, Topic]:
    """Those that have messages, by name."""
    types, counts = {}, Counter[str]()
    with _opened(path) as parts:
        for part in parts:
            types.update({each.topic: each.msgtype for each in part.connections})
            counts.update({name: info.msgcount for name, info in part.topics.items()})
    return {name: Topic(kind, counts[name]) for name, kind in types.items() if counts[name]}


def messages_in(path: Path, topics: Collection[str], notes: set[str]) -> Iterator[Recorded]:
    """Topic, time of recording and message. What had to be assumed is added to `notes`.

    Video packets come as Images, and topics without stamps get them from the times of recording.
    """
    with _opened(path) as parts:
        notes.update(_remarks(path))
        stamps = missing_stamps(lambda topic: _messages(parts, [topic]), topics, notes)

        def read(*names: str) -> Iterator[Recorded]:
            return restamped(_messages(parts, names), stamps)

        yield from with_video_decoded(read(*topics), read, notes)


def write_bag(
    path: Path, messages: Iterator[tuple[int, Message]], topics: Mapping[str, str]
) -> None:
    """Write (stamp, message) pairs as an mcap bag folder. A role's topic is by default its name."""
    bag = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with bag:
        connections = {}
        for stamp, (role, kind, data) in messages:
            if role not in connections:
                topic = topics.get(role, f"/{role}")
                connections[role] = bag.add_connection(topic, kind, typestore=typestore())
            bag.write(connections[role], stamp, data)


def _lacks_metadata(path: Path) -> bool:
    return path.is_dir() and not (path / "metadata.yaml").is_file()


def _remarks(path: Path) -> Iterator[str]:
    files = files_in(path, REPAIRS) if path.is_dir() else [path]
    if _lacks_metadata(path) and len(files) > 1:
        yield f"without a metadata.yaml, {len(files)} files were read as one drive"
    for file in files:
        if (log := Path(f"{file}-wal")).is_file() and log.stat().st_size:
            merge = f"sqlite3 {quote(str(file))} 'PRAGMA wal_checkpoint'"
            yield f"the messages in {log.name} were left out: merge them with `{merge}`"


@contextmanager
def _opened(path: Path) -> Iterator[list[AnyReader]]:
    """The bag's reader, or without a metadata.yaml one for each file, in the order of time."""
    loose = _lacks_metadata(path)
    if loose and any(path.glob("*.zstd")):
        raise InputError(
            f"{path} has compressed files and no metadata.yaml: "
            f"unpack them with `zstd -d --rm {quote(str(path))}/*.zstd`"
        )
    with ExitStack() as stack:
        parts = []
        for each in files_in(path, REPAIRS) if loose else [path]:
            try:
                parts.append(stack.enter_context(AnyReader([each], default_typestore=typestore())))
            except Exception as error:  # damage surfaces as any error of rosbags' many decoders
                raise _damaged(each, error) from None
        yield sorted(parts, key=lambda part: part.start_time)


def _messages(parts: list[AnyReader], topics: Collection[str]) -> Iterator[Recorded]:
    for part in parts:
        connections, time = [each for each in part.connections if each.topic in topics], None
        try:
            for each, time, data in part.messages(connections) if connections else ():
                yield each.topic, time, as_compressed_image(_deserialized(part, each, data))
        except Exception as error:  # as above
            raise _damaged(Path(str(part.paths[0])), error, time) from None


def _deserialized(bag: AnyReader, connection: Connection, data: bytes) -> Any:
    if connection.msgdef.format != MessageDefinitionFormat.NONE:
        return bag.deserialize(data, connection.msgtype)
    try:
        return typestore().deserialize_cdr(data, connection.msgtype)
    except Exception:  # such a bag does not name its distribution either
        return foxy_typestore().deserialize_cdr(data, connection.msgtype)


def _damaged(path: Path, error: Exception, time: int | None = None) -> InputError:
    """Names the file at fault. `time` is that of the last message that was reached."""
    file = _file_at_fault(path, time) if path.is_dir() else path
    if file:
        repair = REPAIRS[file.suffix.lower()].format(quote(str(file)))
        cure = f"If it was cut short, repair it with `{repair}`"
    elif any(path.glob("*.zstd")):
        cure = f"Find the damaged file with `zstd -t {quote(str(path))}/*.zstd`"
    else:
        cure = f"Write its metadata.yaml anew with `ros2 bag reindex {quote(str(path))}`"
    return InputError(f"{file or path} cannot be read ({error}). {cure}")


def _file_at_fault(folder: Path, time: int | None) -> Path | None:
    """The first file that cannot be read by itself, or else the one that holds `time`."""
    holder = None
    for file in files_in(folder, REPAIRS):
        try:
            with AnyReader([file], default_typestore=typestore()) as part:
                deque(part.messages(start=time), maxlen=0)
                if time is not None and part.start_time <= time < part.end_time:
                    holder = file
        except Exception:  # as above
            return file
    return holder
