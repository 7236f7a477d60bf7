"""ROS 2 and ROS 1 bags, streamed through the same assembler as live topics."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from risk_tube_ros.drives.bag_files import messages_in, topics_in
from risk_tube_ros.drives.drive import Drive, Truth, truth_from_world
from risk_tube_ros.drives.gaps import Gaps
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.topics import TopicChoice
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.sensing.assembler import Assembler
from risk_tube_ros.sensing.convert import detections_of, sightings_of, stamp_of
from risk_tube_ros.sensing.findings import Finding
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.sensing.tuning import WAIT
from risk_tube_ros.support.errors import InputError


def read_bag(path: Path, settings: DriveSettings, needs_images: bool) -> Drive:
    held = topics_in(path)
    types = {name: topic.type for name, topic in held.items()}
    first = cache(lambda topic: next(messages_in(path, [topic], set()))[2])
    try:
        choice = TopicChoice(types, first, settings, needs_images)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    topics, notes, findings = choice.chosen, choice.notes, list[Finding]()
    trigger = "detections" if "detections" in topics else "image"
    needs_images = needs_images or trigger == "image"
    if trigger != "image" and "image" in topics:
        images, boxes = (held[topics[role]].length for role in ("image", trigger))
        if images > boxes:
            notes.add(f"{images - boxes} of {images} images have no detections")

    def frames() -> Iterator[Frame]:
        assembler = Assembler(settings, checks_images=trigger == "detections")
        assembler.wants_images = needs_images
        try:
            yield from (frame for frame, _ in _assembled(path, topics, assembler, trigger, notes))
        finally:
            findings[:] = assembler.findings()

    labelled = "objects" in topics and topics.keys() & {"odom", "tf"}
    truth = cache(partial(_truth, path, topics, settings)) if labelled else None
    length = held[topics[trigger]].length
    return Drive(path.stem, length, frames, truth, notes=notes, findings=findings, topics=topics)


def _assembled(
    path: Path, topics: Mapping[str, str], assembler: Assembler, trigger: str, notes: set[str]
) -> Iterator[tuple[Frame, Any]]:
    """Each message of the role `trigger`, with the frame at its stamp."""
    takers, gaps = assembler.takers, Gaps(topics, trigger)
    if "tf_static" in topics:  # it is latched, so it held before it was recorded
        for *_, message in messages_in(path, [topics["tf_static"]], notes):
            takers["tf_static"](message)

    def framed(message: Any) -> tuple[Frame, Any]:
        found = None
        if trigger == "detections":
            assembler.name_camera(message)
            found = detections_of(message, assembler.settings.classes)
        return assembler.frame(stamp_of(message), found), message

    waiting, deadline = None, 0.0
    roles = {topic: role for role, topic in topics.items() if role in takers or role == trigger}
    for topic, time, message in messages_in(path, roles, notes):
        role = roles[topic]
        gaps.add(role, time)
        if waiting and (role == trigger or time > deadline):
            yield framed(waiting)
            waiting = None
        if role in takers:
            takers[role](message)
        if role == trigger:
            waiting, deadline = message, time + WAIT * NANO
        if waiting and not assembler.expects_more(stamp_of(waiting)):
            yield framed(waiting)
            waiting = None
    if waiting:
        yield framed(waiting)
    notes.update(gaps.notes())


def _truth(path: Path, topics: Mapping[str, str], settings: DriveSettings) -> Truth:
    stamps, egos, cameras, seen = list[float](), [], [], []
    assembler = Assembler(settings.model_copy(update={"use_range": False}), checks_images=False)
    for frame, message in _assembled(path, topics, assembler, "objects", set()):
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
