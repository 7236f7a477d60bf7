"""A detector's boxes beside the true ones, from labelled images or drives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from risk_tube_ros.detection.extension import box_features
from risk_tube_ros.drives.kitti import is_kitti_object, labelled_images
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import detector_for
from risk_tube_ros.evaluation.runs import labelled_drive, windows
from risk_tube_ros.geometry.boxes import match, turned
from risk_tube_ros.geometry.road_users import LABELS
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.labels import kind_of, label_of
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import read_picture
from risk_tube_ros.support.processes import in_parallel, progress

MATCHED = 0.1  # IoU; the lowest threshold in the paper's Table 1


@dataclass(frozen=True)
class BoxPairs(Rows):
    sources: Array  # a number for the drive or the image, by which data is split
    images: Array  # a number for the image
    boxes: Array
    kinds: Array
    scores: Array
    bounds: Array
    features: Array
    appearance: Array  # of width 0 without a feature map
    truth: Array  # the matching true box, or NaN
    classes: Array  # its class, as the labels name it


@dataclass(frozen=True)
class TrueBoxes(Rows):
    images: Array
    boxes: Array
    kinds: Array


def box_pairs(paths: Sequence[Path], settings: DriveSettings) -> tuple[BoxPairs, TrueBoxes]:
    drives = [path for path in paths if not is_kitti_object(path)]
    parts = [each for path in paths if is_kitti_object(path) for each in _of_images(path, settings)]
    work = partial(_of_drive, settings)
    parts += filter(None, in_parallel(work, drives, "matching") if drives else ())
    if not any(np.isfinite(found.truth).any() for found, _ in parts):
        raise InputError(
            "no detected box lies on a labelled object: name labelled images or drives"
        )
    if len({found.appearance.shape[1] for found, _ in parts}) > 1:
        raise InputError("images and drives cannot be mixed: name only one kind")
    return _joined(parts)


def _joined(parts: Sequence[tuple[BoxPairs, TrueBoxes]]) -> tuple[BoxPairs, TrueBoxes]:
    return BoxPairs.join([found for found, _ in parts]), TrueBoxes.join([true for _, true in parts])


def _of_images(root: Path, settings: DriveSettings) -> Iterator[tuple[BoxPairs, TrueBoxes]]:
    detector, images = detector_for(settings), list(labelled_images(root))
    for path, boxes, classes in progress(images, "detecting", len(images), "images"):
        image = read_picture(path)
        found, bounds = detector.detect(image), np.array([0, 0, *image.shape[1::-1]])
        appearance = detector.appearance(found, image)
        yield _paired(str(path), str(path), found, bounds, boxes, classes, appearance=appearance)


def _of_drive(settings: DriveSettings, path: Path) -> tuple[BoxPairs, TrueBoxes] | None:
    drive = labelled_drive(path, settings, needs_images=False, hindsight=False)
    assert drive.truth is not None
    truth, parts = drive.truth(), []
    for window in windows(drive.frames(), settings):
        now, rows = window.now, truth.rows_at(window.now.stamp)
        seen = ~now.tracks.coasting & ~now.tracks.phantom
        tracks, shown = now.tracks[seen], np.isfinite(truth.boxes[rows, 0])
        found = Detections(tracks.boxes, tracks.scores, tracks.labels)
        classes = LABELS[truth.sightings.kinds[rows]]
        taken = now.frame.source.camera or now.frame.camera
        upright = turned(truth.boxes[rows][shown], taken.upright.turns, taken.width, taken.height)
        true = upright, classes[shown].tolist()
        names, velocities = (drive.name, f"{path} {now.stamp}"), now.frenet.velocities[seen]
        parts.append(_paired(*names, found, now.frame.camera.bounds, *true, velocities))
    return _joined(parts) if parts else None


def _paired(
    source: str,
    image: str,
    found: Detections,
    bounds: Array,
    boxes: Array,
    classes: list[str],
    velocities: Array | None = None,
    appearance: Array | None = None,
) -> tuple[BoxPairs, TrueBoxes]:
    count, number, partners = len(found), hash_of(image), match(found.boxes, boxes, MATCHED)
    rows = BoxPairs(
        np.full(count, crc32(source.encode())),
        np.full(count, number),
        found.boxes,
        found.kinds,
        found.scores,
        np.tile(bounds, (count, 1)),
        box_features(found.boxes, found.kinds, found.scores, bounds, velocities),
        np.zeros((count, 0)) if appearance is None else appearance,
        np.vstack([boxes, np.full(4, np.nan)])[partners],
        np.array([*classes, ""], object)[partners],
    )
    kinds = np.array([kind_of(label_of(name)) for name in classes], int)
    return rows, TrueBoxes(np.full(len(boxes), number), boxes, kinds)


def hash_of(name: str) -> int:
    return crc32(name.encode()) << 20 ^ crc32(name[::-1].encode())
