"""The Multiple Coexisting Risks data set, in its own layout and with its own labels."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from risk_tube_ros.drives.drive import Drive, Truth
from risk_tube_ros.drives.footage import pictures_in
from risk_tube_ros.drives.pickles import read_plain_pickle
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import STEP, STEPS, Category, Sightings, Trajectory
from risk_tube_ros.geometry.road_users import USUAL_SIZE
from risk_tube_ros.sensing.camera_info import camera_for
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import read_text
from risk_tube_ros.support.pictures import read_picture

BOXES, RISKS = "2d_bbs_front", "risk_interval_H8_new"
IMAGE_SIZE = (900, 256)
LABELS = {"obstacles": "unknown", "vehicles": "car", "pedestrians": "person"}
CATEGORIES = dict(zip(("i", "c", "obs", "occ"), Category, strict=True))
MOVING = 0.2  # m between frames


def is_mcr(path: Path) -> bool:
    return (path / BOXES).is_dir()


def read_mcr(folder: Path, settings: DriveSettings) -> Drive:
    numbered = (path for path in (folder / BOXES).glob("*.npy") if path.stem.isdecimal())
    files, images = sorted(numbered, key=lambda path: int(path.stem)), folder / "rgb_front"
    pictures = {path.stem: path for path in pictures_in(images)} if images.is_dir() else {}
    size = read_picture(next(iter(pictures.values()))).shape[1::-1] if pictures else IMAGE_SIZE
    camera, period = camera_for(None, size, settings), 1 / settings.fps if settings.fps else STEP

    frames, ids, places = list[Frame](), [], []
    for file in files:
        try:
            listed = read_plain_pickle(file)
            rows = [
                (int(key), np.ravel(box), label)
                for name, label in LABELS.items()
                for key, box in listed.get(name, ())
            ]
            found = Detections.of(
                [row[1] for row in rows], np.ones(len(rows)), [row[2] for row in rows]
            )
            phantoms = {
                int(key): np.array(box, float).reshape(4)
                for key, box in listed.get("phantom_objects", ())
            }
            places.append(_places(folder / "actors_data" / f"{file.stem}.json"))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"frame {file.stem} of {folder} is not in MCR's layout: restore it ({error})"
            ) from None
        image = partial(read_picture, pictures[file.stem]) if file.stem in pictures else None
        stamp = round(int(file.stem) * period * NANO)
        frame = Frame(stamp, camera, found, image=image, phantoms=phantoms)
        frames.append(replace(frame, ego=_ego(frames[-1] if frames else None, frame, places[-2:])))
        ids.append([row[0] for row in rows])

    labelled = (folder / RISKS).is_dir()
    truth = cache(partial(_truth, folder, files, frames, ids, places))
    return Drive(folder.name, len(frames), lambda: iter(frames), truth if labelled else None)


def _places(path: Path) -> dict[int, complex]:
    """The ego comes first. CARLA's y points right, and ours left."""
    actors = json.loads(read_text(path)) if path.is_file() else {}
    return {int(key): complex(each["loc"][0], -each["loc"][1]) for key, each in actors.items()}


def _ego(before: Frame | None, frame: Frame, places: list[dict[int, complex]]) -> Ego | None:
    """Only positions are recorded, so the ego has no heading until it has moved."""
    if before is None or not all(places):
        return None
    last, position = (next(iter(each.values())) for each in places)
    seconds = frame.stamp - before.stamp
    if abs(position - last) < MOVING:
        return before.ego and Ego(position, before.ego.yaw)
    turn = float(np.angle((position - last) / before.ego.heading)) if before.ego else 0.0
    moved = position - last
    return Ego(position, float(np.angle(moved)), abs(moved) / seconds, turn / seconds)


def _truth(
    folder: Path,
    files: list[Path],
    frames: list[Frame],
    ids: list[list[int]],
    places: list[dict[int, complex]],
) -> Truth:
    try:
        categories = dict(_categories(json.loads(read_text(folder / "risk_id.json"))))
        given = {
            frame.stamp_ns: {
                int(key): (
                    np.array(steps).reshape(STEPS) > 0,
                    categories.get(int(key), Category.INTERACTION),
                )
                for key, steps in read_plain_pickle(folder / RISKS / file.name).items()
            }
            for file, frame in zip(files, frames, strict=True)
            if (folder / RISKS / file.name).is_file()
        }
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"the labels of {folder} are not in MCR's layout: restore them ({error})"
        ) from None

    seen, boxes = [], list[Array]()
    for frame, keys, at in zip(frames, ids, places, strict=True):
        assert frame.detections is not None
        kinds, count = frame.detections.kinds, len(keys)
        centres = np.array([at.get(key, np.nan) if frame.ego else np.nan for key in keys], complex)
        yaws = np.full(count, frame.ego.yaw if frame.ego else 0.0)
        times, sizes = np.full(count, frame.stamp), USUAL_SIZE[kinds]
        seen.append(Sightings(times, np.array(keys, int), kinds, centres, yaws, sizes))
        boxes.append(frame.detections.boxes)
    ego = Trajectory.of([frame.stamp for frame in frames], [frame.ego or Ego() for frame in frames])
    hidden = np.zeros(sum(map(len, ids)), bool)
    return Truth(ego, Sightings.join(seen), np.concatenate(boxes), hidden, given)


def _categories(content: Any) -> Iterator[tuple[int, Category]]:
    for name, keys in content["risk_id"]:
        category, keys = CATEGORIES[name.lower()], np.ravel(keys).tolist()
        for key in keys[1:] if category is Category.OCCLUSION else keys:  # not the occluder
            yield int(key), category
