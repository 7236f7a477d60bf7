"""Both shipped models on real and CARLA clips, which have images and no labels.

python -m benchmarks.clips FOLDER [--frames N]
"""

import argparse
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.tables import print_table, rounded
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive, with_detections
from risk_tube_ros.tubes.pipeline import Pipeline

Tubes = list[dict[str, Any]]


class Clip(NamedTuple):
    wanted: str
    settings: dict[str, float]
    frames: slice
    right: Callable[[Tubes], bool]  # of one frame's tubes, without phantoms

    def verdicts(self, records: list[dict[str, Any]]) -> list[bool]:
        return [self.right(_real(record)) for record in records[self.frames]]


def _real(record: dict[str, Any]) -> Tubes:
    return [tube for tube in record["tubes"] if not tube["phantom"]]


def _vehicle_at(x: int, y: int) -> Callable[[Tubes], bool]:
    def right(tubes: Tubes) -> bool:
        boxes = (tube["box"] for tube in tubes if tube["label"] in ("car", "truck", "bus"))
        return any(x1 < x < x2 and y1 < y < y2 for x1, y1, x2, y2 in boxes)

    return right


CLIPS = {
    "kitti_stop_behind_car": Clip(
        "a tube on the car ahead",
        {"fov": 81, "camera_height": 1.65},
        slice(None),
        _vehicle_at(630, 260),
    ),
    "carla_collision": Clip("a tube on the van", {}, slice(14, None), _vehicle_at(430, 110)),
    "carla_interactive": Clip(
        "a tube on the pedestrian",
        {},
        slice(9, 25),
        lambda tubes: any(tube["label"] == "person" for tube in tubes),
    ),
    "highway.mp4": Clip(
        "no step in state `risk`",
        {},
        slice(None),
        lambda tubes: not any("risk" in tube["states"] for tube in tubes),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, help="how many to take from each clip's start")
    options, lines = parser.parse_args(), []
    for name, clip in CLIPS.items():
        settings, line = DriveSettings(**clip.settings), [f"`{name}`", clip.wanted]
        drive = with_detections(open_drive(options.folder / name, settings), settings)
        frames = list(islice(drive.frames(), options.frames))
        for model in "kinematic", "visual":
            pipeline = Pipeline(settings.model_copy(update={"model": model}))
            records = [pipeline.process(frame).record() for frame in frames]
            verdicts = clip.verdicts(records)
            steps = [sum(2 * (t["end"] - t["start"]) for t in _real(each)) for each in records]
            line += [f"{sum(verdicts)} of {len(verdicts)}", rounded(np.mean(steps), 1)]
        lines.append(line)
    models = "`kinematic`", "steps per frame", "`visual`", "steps per frame"
    title = f"Clip, up to {options.frames} frames" if options.frames else "Clip"
    print_table([title, "Frames with", *models], lines)


if __name__ == "__main__":
    main()
