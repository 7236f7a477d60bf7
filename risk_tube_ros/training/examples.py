"""Windows with their labels, as flat arrays: what networks are trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from pathlib import Path

import numpy as np

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.evaluation.labels import NOBODY, Labels
from risk_tube_ros.evaluation.runs import TOO_SHORT, labelled_drive, labelled_windows
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.prediction.window import Window
from risk_tube_ros.support.arrays import Array, Rows, columns
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import replacing
from risk_tube_ros.support.processes import in_parallel

SPACING = 0.3  # s between the frames that are learnt from; nearer ones add little
BY_OBJECT = 4.0  # s; a whole object weighs as much as so long a risk's frames
CYCLIST = 3.0  # times the weight: they share a threshold with walkers, who are easier to cover


@dataclass(frozen=True)
class ObjectExamples(Rows):
    objects: Array
    steps: Array
    looks: Array  # of width 0 without an image encoder
    truth: Array
    categories: Array
    region_errors: Array  # (N, STEPS, 2) of the extrapolation, along and across the line of sight
    approach_errors: Array  # (N, 2) of the track's distance and closing speed
    promised: Array  # the true object's id if it is detected and a risk, or else NOBODY
    weights: Array  # of a miss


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
    def of(cls, window: Window, labels: Labels, names: FeatureNames, visual: bool) -> "Examples":
        now, count = window.now, len(window.now.tracks)
        inputs = {"looks": np.zeros((count, 0)), "clip": np.zeros((1, 0))}
        inputs |= {key: x.astype(np.float16) for key, x in window.inputs(names, visual).items()}
        at, labels = now.frenet, labels[:count]
        miss = (labels.positions - now.extrapolated) * at.sight_lines[:, None].conj()
        approach = labels.distances - at.near_end, labels.closing_speeds - now.closing_speeds
        regions, gaps = (columns(*x).astype(np.float16) for x in ((miss.real, miss.imag), approach))
        promised = np.where(labels.detected & labels.steps.any(1), labels.actors, NOBODY)
        weights = np.where(labels.kinds == Kind.BICYCLE, CYCLIST, 1.0)
        objects = inputs["objects"], inputs["steps"], inputs["looks"], labels.steps
        frame = inputs["ego"], inputs["clip"], np.array([count])
        return cls(
            FrameExamples(*frame),
            ObjectExamples(*objects, labels.categories, regions, gaps, promised, weights),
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
    paths: Sequence[Path], settings: DriveSettings, names: FeatureNames, encoder: Path | None = None
) -> Examples:
    work = partial(_of_drive, settings, names, encoder)
    if not (parts := list(filter(None, in_parallel(work, paths, "tracking")))):
        raise InputError(TOO_SHORT)
    return Examples.join(parts)


def _of_drive(
    settings: DriveSettings, names: FeatureNames, encoder: Path | None, path: Path
) -> Examples | None:
    drive = labelled_drive(path, settings, visual := bool(encoder), hindsight=True)
    if visual and not any(frame.image for frame in drive.frames()):
        raise InputError(f"{path} has no images: name drives that have, for the visual variant")
    labelled = labelled_windows(drive, settings, _encoder(encoder) if visual else None, SPACING, 0)
    parts = [Examples.of(w, true, names, visual) for w, true in labelled if w.now.tracks]
    return _weighted(Examples.join(parts)) if parts else None


def _weighted(drive: Examples) -> Examples:
    """The promise is by frame and by object, so a frame of a brief risk counts for more."""
    promised, weights = drive.objects.promised, drive.objects.weights
    _, index, frames = np.unique(promised, return_inverse=True, return_counts=True)
    weights *= 1 + (promised != NOBODY) * BY_OBJECT / (frames[index] * SPACING)
    return drive


_encoder = cache(Encoder)
