"""A bag's H.264 and H.265 topics as images.

OpenCV decodes only files. So a topic's packets are copied to a Matroska file with their numbers
for times, and each decoded picture tells which message it came from, whatever was lost before it.
"""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import chain, dropwhile
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from risk_tube_ros.drives.bag_stamps import Recorded, nanoseconds
from risk_tube_ros.drives.capture import decoded_frames, open_capture
from risk_tube_ros.sensing.definitions import typestore
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.containers import write_matroska
from risk_tube_ros.support.pictures import check_size

FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE_VIDEO = "foxglove_msgs/msg/CompressedVideo"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
REORDERING = 8  # pictures: the longest run of B-frames that is put back in order


class Codec(NamedTuple):
    names: str  # a pattern for `format`
    matroska_id: bytes
    parameters: bytes  # a pattern for the parameter set, at which decoding can start


CODECS = (
    Codec(r"[hx]\.?264|avc", b"V_MPEG4/ISO/AVC", rb"\x00\x00\x01[\x27\x47\x67]"),
    Codec(r"[hx]\.?265|hevc", b"V_MPEGH/ISO/HEVC", rb"\x00\x00\x01[\x40\x42]\x01"),
)


def as_compressed_image(message: Any) -> Any:
    """A video packet of another type as a CompressedImage, and any other message as it is."""
    types: Any = typestore().types
    if message.__msgtype__ == FFMPEG_PACKET:
        return types[COMPRESSED_IMAGE](message.header, message.encoding, message.data)
    if message.__msgtype__ == FOXGLOVE_VIDEO:
        header = types["std_msgs/msg/Header"](message.timestamp, message.frame_id)
        return types[COMPRESSED_IMAGE](header, message.format, message.data)
    return message


def with_video_decoded(
    messages: Iterable[Recorded], read: Callable[[str], Iterator[Recorded]], notes: set[str]
) -> Iterator[Recorded]:
    """The messages, with an Image in place of each video packet. `read` gives one topic anew.

    A topic that gives no picture at all keeps its packets, which `decode_image` refuses by name.
    """
    videos: dict[str, Iterator[Any] | None] = {}
    lost = Counter[str]()
    for topic, time, message in messages:
        if topic not in videos:
            codec = _codec_of(message)
            videos[topic] = codec and _images((packet for *_, packet in read(topic)), codec)
        if video := videos[topic]:
            message = next(video, message)
        if message is None:
            lost[topic] += 1
        else:
            yield topic, time, message
    notes.update(f"{count} video packets on {t} gave no picture" for t, count in lost.items())


def _codec_of(message: Any) -> Codec | None:
    form = message.format.lower() if message.__msgtype__ == COMPRESSED_IMAGE else ""
    return next((codec for codec in CODECS if re.search(codec.names, form)), None)


def _images(packets: Iterable[Any], codec: Codec) -> Iterator[Any]:
    """For each packet an Image, or None if it gives no picture. Nothing if none gives one."""
    headers: list[Any] = []

    def numbered() -> Iterator[tuple[int, bytes]]:
        for number, packet in enumerate(packets):
            headers.append(packet.header)
            yield number, packet.data.tobytes()

    done = 0
    for number, header, pixels in _in_order(_pictures(numbered(), codec), headers):
        if number >= done:
            yield from [None] * (number - done)
            yield _image(header, pixels)
            done = number + 1
    if done:
        yield from [None] * (len(headers) - done)


def _pictures(packets: Iterator[tuple[int, bytes]], codec: Codec) -> Iterator[tuple[int, Array]]:
    """The pictures in the order of display, each with its packet's number."""
    usable = dropwhile(lambda packet: not re.search(codec.parameters, packet[1]), packets)
    if not (first := next(usable, None)):
        return
    with TemporaryFile() as file:
        count = write_matroska(
            file, codec.matroska_id, (data for _, data in chain([first], usable))
        )
        file.seek(0)
        for seconds, pixels, _ in decoded_frames(open_capture(Path(f"/dev/fd/{file.fileno()}"))):
            if 0 <= round(seconds) < count:
                yield first[0] + round(seconds), pixels


def _in_order(
    pictures: Iterable[tuple[int, Array]], headers: list[Any]
) -> Iterator[tuple[int, Any, Array]]:
    """Each picture, with the lowest packet number and the earliest header that are still free.

    B-frames are shown out of turn, and publishers stamp in the order of display or of sending.
    """
    waiting = deque[Array]()
    numbers: list[int] = []
    stamps: list[tuple[int, int]] = []

    def oldest() -> tuple[int, Any, Array]:
        return heappop(numbers), headers[heappop(stamps)[1]], waiting.popleft()

    for number, pixels in pictures:
        waiting.append(pixels)
        heappush(numbers, number)
        heappush(stamps, (nanoseconds(headers[number]), number))
        if len(waiting) > REORDERING:
            yield oldest()
    while waiting:
        yield oldest()


def _image(header: Any, pixels: Array) -> Any:
    height, width = pixels.shape[:2]
    check_size(width, height)
    kind: Any = typestore().types["sensor_msgs/msg/Image"]
    return kind(header, height, width, "bgr8", 0, 3 * width, pixels.ravel())
