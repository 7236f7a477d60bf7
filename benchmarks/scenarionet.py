"""Converts ScenarioNet's pickles (Waymo, nuScenes, nuPlan) into CSVs of tracks.

python -m benchmarks.scenarionet OUTPUT_FOLDER SCENE.pkl...
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from risk_tube_ros.drives.pickles import read_plain_pickle
from risk_tube_ros.support.errors import InputError, exit_on_error
from risk_tube_ros.support.files import replacing
from risk_tube_ros.support.processes import progress

HEADER = "time", "id", "class", "x", "y", "heading", "length", "width", "height"
CLASSES = {"PEDESTRIAN": "person", "CYCLIST": "bicycle"}
# In m, from Waymo's boxes, which take in the mirrors. Vans and pick-ups stay cars.
MOTORCYCLE_WIDTH, CAR_LENGTH, CAR_HEIGHT = 1.3, 6.8, 2.7
BUS_LENGTHS = 11.0, 19.0


def class_of(kind: str, length: float, width: float, height: float) -> str:
    """ScenarioNet has one type for all vehicles, so their size decides."""
    if kind != "VEHICLE":
        return CLASSES.get(kind, "unknown")
    if width < MOTORCYCLE_WIDTH:
        return "motorcycle"
    if length < CAR_LENGTH and height < CAR_HEIGHT:
        return "car"
    return "bus" if BUS_LENGTHS[0] <= length <= BUS_LENGTHS[1] else "truck"


def rows_of(scene: dict[str, Any]) -> Iterator[list[str]]:
    times, ego = np.asarray(scene["metadata"]["ts"], float), scene["metadata"]["sdc_id"]
    for key, track in scene["tracks"].items():
        state = track["state"]
        parts = [np.reshape(state[name], len(times)) for name in HEADER[5:]]
        table = np.column_stack([times, state["position"][:, :2], *parts])
        if not len(table := table[np.reshape(state["valid"], -1).astype(bool)]):
            continue
        table[:, 4:] = table[:, 4:].clip(0)
        label = class_of(track["type"], *np.median(table[:, 4:], axis=0))
        for time, x, y, heading, *size in table.tolist():
            pose = f"{x:.3f}", f"{y:.3f}", f"{heading:.4f}"
            sides = (f"{side:.2f}" for side in size)
            yield [f"{time:.4f}", "ego" if key == ego else str(key), label, *pose, *sides]


def convert(source: Path, target: Path) -> None:
    try:
        rows = list(rows_of(read_plain_pickle(source)))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{source} is no ScenarioNet scene: {error!r}") from None
    with replacing(target) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([HEADER, *rows])


def main(output: Path, sources: list[Path]) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for source in progress(sources, "converting", len(sources), "scenes"):
        convert(source, output / f"{source.stem}.csv")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with exit_on_error("scenarionet"):
        main(Path(sys.argv[1]), [Path(each) for each in sys.argv[2:]])
