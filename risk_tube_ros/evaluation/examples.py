"""Windows with their labels, as flat arrays: what networks are trained on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from risk_tube_ros.core.arrays import Array, Rows, columns
from risk_tube_ros.core.frames import Frame
from risk_tube_ros.core.risk import TICK
from risk_tube_ros.core.settings import TubeSettings
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.evaluation.labels import Labeller, Labels
from risk_tube_ros.scene.scene import Scene
from risk_tube_ros.scene.window import Window

SPACING = 0.3  # s between the frames that are learnt from; nearer ones add little


def windows(drive: Drive, settings: TubeSettings) -> Iterator[tuple[Frame, Window]]:
    scene = Scene(settings)
    for frame in drive.frames():
        if frame.camera and frame.detections is not None:
            window = scene.update(frame, frame.camera, frame.detections)
            if isinstance(window, Window):
                yield frame, window


def labelled_windows(
    drive: Drive, settings: TubeSettings, spacing: float
) -> Iterator[tuple[Frame, Window, Labels]]:
    assert drive.truth is not None
    labeller, last = Labeller(drive.truth()), -np.inf
    for frame, window in windows(drive, settings):
        if abs(frame.stamp - last) > spacing - TICK and labeller.covers(frame):
            last = frame.stamp
            yield frame, window, labeller.label(frame, window.now)


@dataclass(frozen=True)
class ObjectExamples(Rows):
    objects: Array
    steps: Array
    truth: Array
    categories: Array
    region_errors: Array  # (N, STEPS, 2) of the extrapolation, along and across the line of sight
    approach_errors: Array  # (N, 2) of the track's distance and closing speed


@dataclass(frozen=True)
class FrameExamples(Rows):
    ego: Array
    counts: Array  # of objects


@dataclass(frozen=True)
class Examples:
    frames: FrameExamples
    objects: ObjectExamples

    @classmethod
    def of(cls, window: Window, labels: Labels) -> "Examples":
        now, inputs = window.now, window.inputs()
        at, labels = now.layout, labels[: len(now.tracks)]
        miss = (labels.positions - now.extrapolated) * at.sight_lines[:, None].conj()
        closing = now.ego.speed - at.path_velocities.real
        approach = columns(labels.distances - at.near_end, labels.closing_speeds - closing)
        objects = ObjectExamples(
            inputs["objects"].astype(np.float16),
            inputs["steps"].astype(np.float16),
            labels.steps,
            labels.categories,
            columns(miss.real, miss.imag).astype(np.float16),
            approach.astype(np.float16),
        )
        return cls(FrameExamples(inputs["ego"], np.array([len(at)])), objects)

    @classmethod
    def join(cls, parts: "list[Examples]") -> "Examples":
        frames = FrameExamples.join([part.frames for part in parts])
        return cls(frames, ObjectExamples.join([part.objects for part in parts]))


def examples_of(drive: Drive, settings: TubeSettings) -> Examples | None:
    labelled = labelled_windows(drive, settings, SPACING)
    parts = [
        Examples.of(window, labels) for _, window, labels in labelled if len(window.now.tracks)
    ]
    return Examples.join(parts) if parts else None
