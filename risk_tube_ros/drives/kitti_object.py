"""KITTI's object detection layout: image_2/ and label_2/, with one file each per image."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from risk_tube_ros.drives.footage import pictures_in
from risk_tube_ros.drives.tables import rows
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

# The extension box paper's six classes, by KITTI's own names.
CLASSES = {
    "car": "Car", "van": "Van", "truck": "Truck", "misc": "Truck", "tram": "Tram",
    "pedestrian": "Pedestrian", "person_sitting": "Pedestrian", "cyclist": "Cyclist",
}  # fmt: skip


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
