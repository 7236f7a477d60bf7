"""ROS 2 and ROS 1 bags, streamed through the same assembler as live topics."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from risk_tube_ros.drives.bag_files import messages_in, topics_in
from risk_tube_ros.drives.drive import Drive, Truth, truth_from_world
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.topics import choose_topics
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.sensing.assembler import Assembler
from risk_tube_ros.sensing.convert import detections_of, sightings_of, stamp_of
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.sensing.tuning import WAIT
from risk_tube_ros.support.errors import InputError


def read_bag(path: Path, settings: DriveSettings, needs_images: bool) -> Drive:
    held, notes = topics_in(path), set[str]()
    types = {name: topic.type for name, topic in held.items()}
    try:
        topics = choose_topics(types, settings, needs_images)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    trigger = "detections" if "detections" in topics else "image"
    needs_images = needs_images or trigger == "image"

    def frames() -> Iterator[Frame]:
        for frame, message in _assembled(path, topics, settings, trigger, needs_images, notes):
            yield frame if trigger == "image" else replace(frame, detections=detections_of(message))

    labelled = {"objects", "odom"} <= topics.keys()
    truth = cache(partial(_truth, path, topics, settings)) if labelled else None
    return Drive(path.stem, held[topics[trigger]].length, frames, truth, notes=notes)


def _assembled(
    path: Path,
    topics: Mapping[str, str],
    settings: DriveSettings,
    trigger: str,
    needs_images: bool,
    notes: set[str],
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
    needed = {topic: role for role, topic in topics.items() if role in takers or role == trigger}
    for topic, time, message in messages_in(path, needed, notes):
        role = needed[topic]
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
    for frame, message in _assembled(path, topics, settings, "objects", False, set()):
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
