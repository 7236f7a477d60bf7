"""KITTI's tracking sequences, with `oxts/` as downloaded or with `poses/`, and its object images.

A sequence is named by its image folder, by its label file, or by a file of its detections,
det/DETECTOR/CLASS/NNNN.txt.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from risk_tube_ros.drives.drive import Drive, Truth
from risk_tube_ros.drives.footage import pictures_in
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.tables import named_rows, number_rows, rows
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.sensing.labels import kind_of, label_of
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import read_picture

FPS = 10
CAMERA_HEIGHT = 1.65
IMAGE_SIZES = {707: (1224, 370), 718: (1238, 374), 719: (1241, 376)}  # by focal length
USUAL_IMAGE_SIZE = (1242, 375)
LEAST_SCORE = 0.3
EARTH_RADIUS = 6378137.0
TWIST_FRAMES = 3
LABELS = {"misc": "truck", "tram": "truck"}
# The extension box paper's six classes, by KITTI's own names.
CLASSES = {
    "car": "Car", "van": "Van", "truck": "Truck", "misc": "Truck", "tram": "Tram",
    "pedestrian": "Pedestrian", "person_sitting": "Pedestrian", "cyclist": "Cyclist",
}  # fmt: skip


def kitti_root(path: Path) -> Path | None:
    """The data set's folder, if `path` names one of its sequences."""
    roots = path.resolve().parents[:4]
    return next((root for root in roots if (root / "calib" / f"{path.stem}.txt").is_file()), None)


def kitti_sequences(folder: Path) -> list[Path]:
    """The sequences in a data set's folder, or in its det/DETECTOR."""
    patterns = "image_02/*", "Car/*.txt"
    return [path for each in patterns for path in sorted(folder.glob(each)) if kitti_root(path)]


def read_kitti(path: Path, root: Path, settings: DriveSettings) -> Drive:
    name, path = path.stem, path.resolve()
    folder = root / "image_02" / name
    files = pictures_in(folder) if folder.is_dir() else []
    pictures = {int(file.stem): file for file in files if file.stem.isdecimal()}
    found = _detections(path) if path.is_relative_to(root / "det") else None
    if found is None and not pictures:
        raise InputError(f"{folder} has no images: download them, or name a file in {root / 'det'}")

    calibration = named_rows(root / "calib" / f"{name}.txt")
    camera = _camera(calibration, root, next(iter(pictures.values()), None)).mounted(settings)
    if "camera_height" not in settings.model_fields_set:
        camera = replace(camera, above_ground=CAMERA_HEIGHT)
    notes = set[str]()
    egos = _egos(root, name, calibration, notes)
    indices = list(pictures) if found is None else range(len(egos) or int(found[0].max()) + 1)

    def frames() -> Iterator[Frame]:
        for index in indices:
            image = cache(partial(read_picture, pictures[index])) if index in pictures else None
            boxes = found and found[1][slice(*found[0].searchsorted([index, index + 1]))]
            ego = egos[index] if index < len(egos) else None
            yield Frame(index * NANO // FPS, camera, boxes, ego, image=image)

    labels = root / "label_02" / f"{name}.txt"
    notes.update(_unposed(pictures, found[0] if found else None, len(egos)))
    if strays := len(files) - len(pictures):
        notes.add(f"{strays} images were left out: name each by its own frame number")
    if labels.is_file() and not egos:
        notes.add("the labels were not used: they need a file in oxts/ or poses/")
    truth = cache(partial(_truth, labels, egos, notes)) if labels.is_file() and egos else None
    return Drive(name, len(indices), frames, truth, notes=notes)


def object_label(kitti_type: str) -> str:
    return LABELS.get(kitti_type.lower()) or label_of(kitti_type)


def _unposed(pictures: Iterable[int], box_frames: Array | None, poses: int) -> Iterator[str]:
    """A note on the frames past the last pose. A drive of stored boxes ends there."""
    known = set(pictures)
    if box_frames is not None:
        known.update(box_frames.astype(int).tolist())
    if poses and (late := sum(index >= poses for index in known)):
        fate = "have no odometry" if box_frames is None else "were left out"
        yield f"{late} frames {fate}: the file in oxts/ or poses/ ends after {poses} lines"


def _camera(calibration: dict[str, Array], root: Path, picture: Path | None) -> Camera:
    if len(p := calibration.get("p2", np.zeros(0))) != 12 or p[0] <= 0:
        raise InputError(
            f"the file in {root / 'calib'} has no row P2 of 12 numbers: download it again"
        )
    size = IMAGE_SIZES.get(round(p[0]), USUAL_IMAGE_SIZE)
    width, height = read_picture(picture).shape[1::-1] if picture else size
    return Camera(width, height, p[0], p[5], p[2], p[6])


def _egos(root: Path, name: str, calibration: dict[str, Array], notes: set[str]) -> list[Ego]:
    oxts, poses = (root / folder / f"{name}.txt" for folder in ("oxts", "poses"))
    if oxts.is_file():
        table = number_rows(oxts, 30)
        latitude, longitude, yaws = *np.radians(table[:, :2].T), np.unwrap(table[:, 5])
        mercator = longitude + 1j * np.arcsinh(np.tan(latitude))
        positions = (mercator - mercator[:1]) * EARTH_RADIUS * np.cos(latitude[:1])
        positions += _camera_from_imu(calibration) * np.exp(1j * yaws)
        speeds, yaw_rates = table[:, 8], table[:, 22]
    elif poses.is_file() and len(table := number_rows(poses, 12)) > 1:
        positions = table[:, 11] - 1j * table[:, 3]
        yaws = np.unwrap(np.arctan2(-table[:, 2], table[:, 10]))
        speeds, yaw_rates = (_rates(positions) * np.exp(-1j * yaws)).real, _rates(yaws)
    else:
        positions = yaws = speeds = yaw_rates = np.zeros(0)
    if not len(positions) and (oxts.is_file() or poses.is_file()):
        notes.add("no frame has odometry: the file in oxts/ or poses/ has too few lines")
    return list(map(Ego, positions.tolist(), yaws.tolist(), speeds.tolist(), yaw_rates.tolist()))


def _rates(values: Array) -> Array:
    """Per second, over the last few frames."""
    before = values[0] - np.arange(TWIST_FRAMES, 0, -1) * (values[1] - values[0])
    return (values - np.concatenate([before, values])[: len(values)]) * FPS / TWIST_FRAMES


def _camera_from_imu(calibration: dict[str, Array]) -> complex:
    transform = np.eye(4)
    for names in ("tr_velo_cam", "tr_velo_to_cam"), ("tr_imu_velo", "tr_imu_to_velo"):
        row = next((calibration[n] for n in names if len(calibration.get(n, ())) == 12), None)
        if row is None:
            return 0j
        transform = transform @ np.vstack([row.reshape(3, 4), [0, 0, 0, 1]])
    return complex(*np.linalg.inv(transform)[:2, 3])


def _detections(path: Path) -> tuple[Array, Detections]:
    """Each box's frame, in order, and the boxes of all classes beside `path`."""
    files = sorted(path.parents[1].glob(f"*/{path.name}"))
    tables = [number_rows(file, 6) for file in files]
    table = np.concatenate(tables)
    classes = [label_of(file.parent.name) for file in files]
    labels = np.repeat(classes, [len(each) for each in tables]).tolist()
    kept = np.flatnonzero(table[:, 5] >= LEAST_SCORE)
    if not len(kept):  # a failed export, sooner than a drive with nobody in sight
        raise InputError(f"{path} and its other classes' files hold no boxes: export them again")
    kept = kept[table[kept, 0].argsort(kind="stable")]
    return table[kept, 0], Detections.of(table[:, 1:5], table[:, 5], labels)[kept]


def _truth(path: Path, egos: list[Ego], notes: set[str]) -> Truth:
    lines = [line for line in rows(path, 17, text_column=2) if line[2].lower() != "dontcare"]
    if unposed := sum(not 0 <= line[0] < len(egos) for line in lines):
        notes.add(f"{unposed} labels were left out: their frames have no pose")
    lines = sorted((line for line in lines if 0 <= line[0] < len(egos)), key=lambda line: line[0])
    kinds = np.array([kind_of(object_label(line[2])) for line in lines], int)
    table = np.array([[*line[:2], *line[3:17]] for line in lines], float).reshape(-1, 16)
    frames, ids, _, occluded = table[:, :4].astype(int).T
    height, width, length, x, _, z, turn = table[:, 9:].T

    ego = Trajectory.of(np.arange(len(egos)) / FPS, egos)
    centres = ego.positions[frames] + (z - 1j * x) * np.exp(1j * ego.yaws[frames])
    yaws, sizes = ego.yaws[frames] - turn - np.pi / 2, np.column_stack([length, width, height])
    sightings = Sightings(frames / FPS, ids, kinds, centres, yaws, sizes)
    return Truth(ego, sightings, table[:, 5:9], occluded == 2)


def is_kitti_object(path: Path) -> bool:
    return (path / "image_2").is_dir() and (path / "label_2").is_dir()


def labelled_images(root: Path) -> Iterator[tuple[Path, Array, list[str]]]:
    """Each image's file, with its true boxes and their classes."""
    for picture in pictures_in(root / "image_2"):
        file = root / "label_2" / f"{picture.stem}.txt"
        lines = [line for line in rows(file, 15, text_column=0) if line[0].lower() != "dontcare"]
        if unknown := [line[0] for line in lines if line[0].lower() not in CLASSES]:
            raise InputError(
                f"{file} has the class {unknown[0]!r}: use one of {', '.join(CLASSES)}"
            )
        boxes = np.reshape([line[4:8] for line in lines], (-1, 4))
        yield picture, boxes, [CLASSES[line[0].lower()] for line in lines]
