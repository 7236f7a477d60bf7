"""A CSV of tracks as a drive."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from risk_tube_ros.drives.drive import Drive, Truth, true_boxes
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.tracks.box_file import SUFFIX, read_box_file
from risk_tube_ros.drives.tracks.odometry import EgoTrack
from risk_tube_ros.drives.tracks.table import has_columns
from risk_tube_ros.drives.tracks.timing import longest_gap, period_of, resampled, subdivided
from risk_tube_ros.drives.tracks.track_file import COLUMNS, read_track_file
from risk_tube_ros.drives.tracks.virtual_detector import detected, road_tilts
from risk_tube_ros.geometry.boxes import iou
from risk_tube_ros.geometry.camera import ASSUMED_FOV, Camera
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.geometry.visibility import HIDDEN
from risk_tube_ros.sensing.frame import Detections, Frame
from risk_tube_ros.support.arrays import Array, lookup
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import files_in

IMAGE_SIZE = 1280, 720
FASTEST_CAMERA = 60.0  # Hz
LABEL_PERIOD = 0.1  # s; slower tracks are interpolated, or a quick crossing would go unlabelled
MAX_OBJECTS = 2000  # at one moment
OTHER_WIDTH = 0.3  # m by which the ego may differ from vehicle_width without a note
ON_A_TRACK, AGREEING = 0.5, 0.5  # IoU; and the share of a user's boxes that should reach it


def is_box_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIX)


def track_files_in(folder: Path, among_others: bool) -> list[Path]:
    """Beside other kinds of input, a CSV may be anything, so there its header decides."""
    files = [path for path in files_in(folder, {".csv"}) if not is_box_file(path)]
    return [path for path in files if not among_others or has_columns(path, COLUMNS)]


def read_tracks(path: Path, settings: DriveSettings) -> Drive:
    if is_box_file(path):
        raise InputError(f"{path} holds boxes: name its tracks, {path.name[: -len(SUFFIX)]}.csv")
    notes = set[str]()
    own, others = read_track_file(path, settings, notes)
    length, width, _ = np.median(own.sizes, axis=0).tolist()
    if abs(width - settings.vehicle_width) > OTHER_WIDTH:
        notes.add(f"the ego is {width:.1f} m wide, but vehicle_width is {settings.vehicle_width:g}")
    lead, period = length / 2 - settings.camera_to_bumper, period_of(own.times)
    ego, camera = EgoTrack(own, lead), _camera(settings, lead)

    given: tuple[Array, Detections] | None = None
    if (box_file := path.with_suffix(SUFFIX)).exists():
        stamps, box_frames, boxes = read_box_file(box_file, own.times, settings.classes, notes)
        given, camera = (box_frames, boxes), replace(camera, assumed=settings.fov is None)
    else:
        rate = min(settings.fps or FASTEST_CAMERA, FASTEST_CAMERA)
        stamps = subdivided(own.times, period)[:: max(round(1 / (rate * period)), 1)]
    trajectory = ego.trajectory(subdivided(stamps, LABEL_PERIOD))
    seen = _sightings(path, others, trajectory.times, longest_gap(period), notes)

    @cache
    def view() -> tuple[Truth, Array, Detections]:
        return _view(trajectory, seen, stamps, camera, settings.box_noise, given)

    def frames() -> Iterator[Frame]:
        _, box_frames, boxes = view()
        bounds = box_frames.searchsorted(np.arange(len(stamps) + 1)).tolist()
        micros = np.round(stamps * 1e6).astype(int).tolist()
        for at, odometry in enumerate(ego.odometry(stamps)):
            yield Frame(micros[at] * 1000, camera, boxes[bounds[at] : bounds[at + 1]], odometry)

    if given:
        notes.update(_doubts(*view(), stamps, settings))
    name = f"{path.resolve().parent.name}/{path.stem}"  # data sets repeat names, as in 7/tracks.csv
    return Drive(name, len(stamps), frames, lambda: view()[0], notes=notes)


def _camera(settings: DriveSettings, lead: float) -> Camera:
    """The vehicle's frame is the centre of the ego's track, unless camera_x says otherwise."""
    width, height = settings.image_width, settings.image_height
    aspect = IMAGE_SIZE[0] / IMAGE_SIZE[1]
    width = width or (round(height * aspect) if height else IMAGE_SIZE[0])
    camera = Camera.from_fov(width, height or round(width / aspect), settings.fov or ASSUMED_FOV)
    return replace(camera, ahead=lead).mounted(settings)


def _sightings(
    path: Path, tracks: Sightings, times: Array, bridged: float, notes: set[str]
) -> Sightings:
    try:
        seen = resampled(tracks, times, bridged)
    except OverflowError as error:
        raise InputError(f"{path} has {error}: split it by time") from None
    if np.bincount(times.searchsorted(seen.times)).max(initial=0) > MAX_OBJECTS:
        raise InputError(f"{path} has over {MAX_OBJECTS:,} objects at once: leave out distant ones")
    if not len(seen):
        notes.add("no other track has a row during the ego's")
    return seen


def _view(
    ego: Trajectory,
    seen: Sightings,
    stamps: Array,
    camera: Camera,
    noise: float,
    given: tuple[Array, Detections] | None,
) -> tuple[Truth, Array, Detections]:
    """The truth; each input box's frame, in order; and those boxes."""
    # Drives differ in their noise, and a drive keeps it under any file name or order of rows.
    rng = np.random.default_rng([len(seen), len(stamps), len(np.unique(seen.ids))])
    frames, framed = lookup(seen.times, stamps)
    shown, frames = seen[framed], frames[framed]
    tilts = road_tilts(rng, stamps, 0 if given else noise)[frames]
    boxes, shares = np.full((len(seen), 4), np.nan), np.zeros(len(seen))
    poses = ego[ego.times.searchsorted(shown.times)]
    boxes[framed], shares[framed] = true_boxes(poses, shown, camera, tilts)
    truth = Truth(ego, seen, boxes, shares < HIDDEN)
    if given:
        return truth, *given
    rows, found = detected(rng, shown, boxes[framed], shares[framed], camera, noise)
    return truth, frames[rows], found


def _doubts(
    truth: Truth, frames: Array, found: Detections, stamps: Array, settings: DriveSettings
) -> Iterator[str]:
    """Notes on a camera that may not be the one that saw the user's boxes."""
    if unset := [n for n in ("fov", "image_width", "image_height") if not getattr(settings, n)]:
        yield f"the camera of the boxes is a guess: set {', '.join(unset)}"
    sample = np.arange(0, len(found), len(found) // 300 + 1)
    overlaps = (iou(truth.boxes[truth.rows_at(stamps[frames[r]])], found.boxes[r]) for r in sample)
    if np.mean([(each >= ON_A_TRACK).any() for each in overlaps]) < AGREEING:
        yield "most boxes lie on no track: check the clock, the field of view and the mounting"
