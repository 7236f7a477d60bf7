"""The monitors' false alarms on sound drives and pictures, and what they find of synthetic faults.

python -m benchmarks.monitors DATA [--drives 60]

DATA is the folder that $RISK_TUBE_DATA names for the tests.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.generated import has_odometry
from benchmarks.image_faults import (
    FAULTS,
    HARMLESS,
    MILDER,
    Change,
    faults,
    filmed,
    real_clips,
    shrunk,
    stopping,
)
from benchmarks.tables import print_table
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, open_drive
from risk_tube_ros.evaluation.runs import model_of
from risk_tube_ros.health.status import Reason, Status
from risk_tube_ros.sensing.image_check import ImageCheck
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.tubes.pipeline import Pipeline

SEED = 340
SETTINGS = DriveSettings()
DOUBTS = Reason.WRONG_MOUNTING | Reason.MISFIT_BOXES | Reason.ODOMETRY_MISMATCH
STILLS = 4  # from each clip
BEFORE_FREEZE, FROZEN = 15, 15  # pictures at 10 Hz
Row = tuple[str, str]


class Clip(NamedTuple):
    flagged: list[bool]  # for each picture as it is
    stills: list[Array]
    opening: list[Array]


def _share(flags: Iterable[object]) -> str:
    each = list(map(bool, flags))
    return f"{sum(each):,} of {len(each):,}"


def _reasons(drive: Drive) -> list[Reason]:
    results = map(Pipeline(SETTINGS, model_of(SETTINGS)).process, drive.frames())
    return [result.reasons for result in results if result]


def _not_ok(path: Path) -> list[bool]:
    return [each.status is not Status.OK for each in _reasons(open_drive(path, SETTINGS))]


def _doubted(index: int) -> list[bool]:
    """Empty for a drive without odometry."""
    drive = generated_drive([SEED, index])
    return [any(each & DOUBTS for each in _reasons(drive))] if has_odometry(drive) else []


def drive_rows(data: Path, generated: int) -> Iterator[Row]:
    paths = find_drives(sorted(data.glob("kitti_tracking/det/*")), "test")
    frames = (flag for drive in in_parallel(_not_ok, paths, "KITTI") for flag in drive)
    yield "Frames of the KITTI drives, with each detector's boxes", _share(frames)
    drives = (flag for each in in_parallel(_doubted, range(generated), "driving") for flag in each)
    yield "Generated drives, by a monitor of the mounting or the odometry", _share(drives)


def _clip(path: Path) -> Clip:
    flagged, pictures = [], []
    for frame in map(ImageCheck().checked, open_drive(path, SETTINGS).frames()):
        assert frame.image
        flagged.append(bool(frame.report.fault))
        pictures.append(shrunk(frame.image()))
    stills = np.unique(np.linspace(0, len(pictures) - 1, STILLS, dtype=int))
    return Clip(flagged, [pictures[index] for index in stills], pictures[:BEFORE_FREEZE])


def _changed(kind: str, changes: dict[str, Change], stills: Sequence[Array]) -> Iterator[Row]:
    """Changes with the same result share a row."""
    names: dict[str, list[str]] = {}
    for name, change in changes.items():
        flagged = (faults([each])[0] for each in filmed(map(change, stills)))
        names.setdefault(_share(flagged), []).append(name)
    for share, alike in names.items():
        yield f"{kind}: {', '.join(alike)}", share + " each" * (len(alike) > 1)


def picture_rows(data: Path) -> Iterator[Row]:
    clips = list(in_parallel(_clip, real_clips(data), "looking"))
    yield "Pictures as they are", _share(flag for clip in clips for flag in clip.flagged)
    stills = [each for clip in clips for each in clip.stills]
    yield from _changed("Faults", {name: change for name, (_, change) in FAULTS.items()}, stills)
    yield from _changed("Milder", MILDER, stills)
    yield from _changed("Harmless", HARMLESS, stills)
    frozen = (faults(clip.opening + clip.opening[-1:] * FROZEN, 8)[-1] for clip in clips)
    yield "Streams that freeze while driving", _share(frozen)
    stops = (stopping(clip.opening[0]) for clip in clips)
    waiting = (any(faults(filmed(pictures, noise=1), speeds)) for pictures, speeds in stops)
    yield "Streams that wait at a red light, with noise", _share(waiting)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--drives", type=int, default=60, help="how many to generate")
    options = parser.parse_args()
    if not real_clips(options.data):
        parser.error(f"{options.data} holds no clips: name the folder of real drives")
    rows = [*drive_rows(options.data, options.drives), *picture_rows(options.data)]
    print_table(["Input", "Not `OK`, or flagged"], rows)


if __name__ == "__main__":
    main()
