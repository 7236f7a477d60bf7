"""Windows with their labels, as flat arrays: what networks are trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from pathlib import Path

import numpy as np

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.evaluation.labels import Labels
from risk_tube_ros.evaluation.runs import labelled_drive, labelled_windows
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.window import Window
from risk_tube_ros.support.arrays import Array, Rows, columns
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import replacing
from risk_tube_ros.support.processes import in_parallel

SPACING = 0.3  # s between the frames that are learnt from; nearer ones add little


@dataclass(frozen=True)
class ObjectExamples(Rows):
    objects: Array
    steps: Array
    looks: Array  # of width 0 without an image encoder
    truth: Array
    categories: Array
    region_errors: Array  # (N, STEPS, 2) of the extrapolation, along and across the line of sight
    approach_errors: Array  # (N, 2) of the track's distance and closing speed


@dataclass(frozen=True)
class FrameExamples(Rows):
    ego: Array
    clip: Array  # likewise
    counts: Array  # of objects


@dataclass(frozen=True)
class Examples:
    frames: FrameExamples
    objects: ObjectExamples

    @classmethod
    def of(cls, window: Window, labels: Labels, visual: bool) -> "Examples":
        now, count = window.now, len(window.now.tracks)
        inputs = {"looks": np.zeros((count, 0)), "clip": np.zeros((1, 0)), **window.inputs(visual)}
        inputs = {name: array.astype(np.float16) for name, array in inputs.items()}
        at, labels = now.frenet, labels[:count]
        miss = (labels.positions - now.extrapolated) * at.sight_lines[:, None].conj()
        closing = now.ego.speed - at.path_velocities.real
        approach = columns(labels.distances - at.near_end, labels.closing_speeds - closing)
        errors = (each.astype(np.float16) for each in (columns(miss.real, miss.imag), approach))
        objects = (
            inputs["objects"],
            inputs["steps"],
            inputs["looks"],
            labels.steps,
            labels.categories,
        )
        return cls(
            FrameExamples(inputs["ego"], inputs["clip"], np.array([count])),
            ObjectExamples(*objects, *errors),
        )

    @classmethod
    def join(cls, parts: "Sequence[Examples]") -> "Examples":
        frames = FrameExamples.join([part.frames for part in parts])
        return cls(frames, ObjectExamples.join([part.objects for part in parts]))

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            np.savez(scratch, **vars(self.frames), **vars(self.objects))

    @classmethod
    def load(cls, path: Path) -> "Examples":
        with np.load(path) as data:
            frames, objects = (
                [data[f.name] for f in fields(kind)] for kind in (FrameExamples, ObjectExamples)
            )
        return cls(FrameExamples(*frames), ObjectExamples(*objects))


def examples_of(
    paths: Sequence[Path], settings: DriveSettings, encoder: Path | None = None
) -> Examples:
    parts = list(
        filter(None, in_parallel(partial(_of_drive, settings, encoder), paths, "tracking"))
    )
    if not parts:
        raise InputError(
            "no frame has both an object and 4 s of drive after it: name longer drives"
        )
    return Examples.join(parts)


def _of_drive(settings: DriveSettings, encoder: Path | None, path: Path) -> Examples | None:
    drive = labelled_drive(path, settings, encoder is not None, hindsight=True)
    if encoder and not any(frame.image for frame in drive.frames()):
        raise InputError(
            f"{path} has no images, which the visual variant learns from: name drives that have"
        )
    labelled = labelled_windows(
        drive, settings, _encoder(encoder) if encoder else None, SPACING, warm_up=0
    )
    parts = [
        Examples.of(window, labels, encoder is not None)
        for window, labels in labelled
        if len(window.now.tracks)
    ]
    return Examples.join(parts) if parts else None


_encoder = cache(Encoder)
