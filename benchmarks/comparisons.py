"""The paper's comparisons, on one base network and one set of data.

python -m benchmarks.comparisons [RECORDED_DRIVES] [--train 300] [--test 120] [--epochs 5]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.baselines import by_distance
from benchmarks.generated import has_odometry
from benchmarks.methods import IDENTIFICATION, SCORES, UNCERTAINTY, Evidence, Method
from benchmarks.tables import COVERAGE_HEADERS, coverage_cells, print_table, rounded
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.drives.generated import save_generated
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.labels import NOBODY
from risk_tube_ros.evaluation.outcomes import UNTRACKED, Outcomes
from risk_tube_ros.evaluation.runs import SPACING, labelled_drive, labelled_windows
from risk_tube_ros.geometry.risk import STEP
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.prediction.prediction import Prediction
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.training.examples import Examples, examples_of

TRAINING_SEED, TEST_SEED = 350, 351
SETTINGS = DriveSettings(phantoms=False)
METHODS = IDENTIFICATION | UNCERTAINTY
MORE_COLUMNS = {  # header and digits
    "vehicle_coverage": ("Vehicles' coverage by frame", 2),
    "temporal_consistency": ("TC", 2),
    "boundary_alignment": ("BA", 2),
    "risk_iou": ("Risk-IoU", 2),
    "brake_count": ("Brake count", 0),
    "misaligned_brake_count": ("Misaligned", 0),
}


class Tracked(NamedTuple):
    """Labelled frames, before any network has seen them."""

    rows: Outcomes
    examples: Examples
    geometry: dict[str, Array]  # one row per track

    @classmethod
    def join(cls, parts: "Sequence[Tracked]") -> "Tracked":
        rows, examples, values = zip(*parts, strict=True)
        columns = {name: np.concatenate([each[name] for each in values]) for name in values[0]}
        return cls(Outcomes.join(rows), Examples.join(examples), columns)


def geometry(now: Scene, extrapolated: Prediction) -> dict[str, Array]:
    future, spread = now.future, np.sqrt(now.tracks.covariances[:, :4, :4].trace(axis1=1, axis2=2))
    return {
        "constant velocity": extrapolated.logits,
        "track spread": spread[:, None],
        "distance": by_distance(now, extrapolated),
        "left": future.left,
        "reach": np.where(
            (future.behind < 0) & (future.beyond < 0),
            now.frenet.half_across[:, None] + now.settings.vehicle_width / 2,
            -1,
        ),
        "sight": now.frenet.sight_lines / now.frenet.tangents,
    }


def tracked(drive: Drive, spacing: float) -> Tracked | None:
    names, parts = FeatureNames(), []
    for window, labels in labelled_windows(drive, SETTINGS, None, spacing):
        if len((now := window.now).tracks) and now.motion.measured:
            extrapolated = Prediction.of(now, -10 * now.future.outside)
            rows = Outcomes.of(drive.name, now, labels, extrapolated)
            examples = Examples.of(window, labels, names, False)
            parts.append(Tracked(rows, examples, geometry(now, extrapolated)))
    return Tracked.join(parts) if parts else None


def _generated(index: int) -> Tracked | None:
    drive = generated_drive([TEST_SEED, index])
    return tracked(drive, STEP) if has_odometry(drive) else None


def _recorded(path: Path) -> Tracked | None:
    return tracked(labelled_drive(path, SETTINGS, needs_images=False, hindsight=False), SPACING)


def _saved(folder: Path, index: int) -> Path:
    save_generated(generated_drive([TRAINING_SEED, index]), path := folder / f"{index}.npz")
    return path


def training_examples(drives: int) -> Examples:
    with TemporaryDirectory() as folder:
        paths = list(in_parallel(partial(_saved, Path(folder)), range(drives), "generating"))
        return examples_of(paths, SETTINGS, FeatureNames())


def evidence_of(frames: Tracked, predictions: dict[str, Array]) -> Evidence:
    """With a row also for each object that has no track."""
    rows, values = frames.rows, frames.geometry | predictions
    shift = ((values["corrections"] @ [1, 1j]) * values.pop("sight")[:, None]).imag
    values["on the path"] = np.abs(values["left"] + shift) < values["reach"]
    for name, column in values.items():
        shape = len(rows), *column.shape[1:]
        values[name] = np.full(shape, UNTRACKED * (name in SCORES), column.dtype)
        values[name][rows.tracks != NOBODY] = column
    return Evidence(replace(rows, categories=values["base categories"]), values)


def held_out(evidence: Evidence, folds: Array, method: Method) -> Outcomes:
    """Each fold, after the method has calibrated on the others."""
    rows = evidence.rows
    states = np.zeros_like(rows.states)
    for new in folds == np.unique(folds)[:, None]:
        states[new] = method(evidence[~new], evidence[new])
    return replace(rows, states=states * (rows.tracks != NOBODY)[:, None])


def _title(origin: str, rows: Outcomes) -> str:
    drives = len(np.unique(rows.drives))
    return f"On {drives} {origin} drives with {rows.risky_objects} risky objects"


def print_generated(evidence: Evidence) -> None:
    halves = np.unique(evidence.rows.drives, return_inverse=True)[1] % 2
    lines = [
        [name, *coverage_cells(held_out(evidence, halves, method))]
        for name, method in METHODS.items()
    ]
    print_table([_title("generated", evidence.rows), *COVERAGE_HEADERS], lines)


def print_recorded(evidence: Evidence) -> None:
    lines = []
    for name, method in METHODS.items():
        rows = held_out(evidence, evidence.rows.drives, method)
        values = metrics.values(metrics.object_ratios(rows) | metrics.frame_ratios(rows))
        more = (rounded(values[key], digits) for key, (_, digits) in MORE_COLUMNS.items())
        lines.append([name, *coverage_cells(rows), *more])
    headers = (header for header, _ in MORE_COLUMNS.values())
    print_table([_title("recorded", evidence.rows), *COVERAGE_HEADERS, *headers], lines)


def main() -> None:
    from benchmarks.networks import predictions  # here, so that tracking workers need no torch

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorded", type=Path, nargs="?")
    parser.add_argument("--train", type=int, default=300, help="generated drives to train on")
    parser.add_argument("--test", type=int, default=120, help="and to calibrate and measure on")
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    sources = {print_generated: in_parallel(_generated, range(options.test), "tracking")}
    if options.recorded:
        paths = find_drives([options.recorded], "test")
        sources[print_recorded] = in_parallel(_recorded, paths, "tracking")
    tests = [Tracked.join(list(filter(None, parts))) for parts in sources.values()]

    examples = training_examples(options.train)
    predicted = predictions(examples, options.epochs, [each.examples for each in tests])
    print(f"The networks trained for {options.epochs} epochs on {options.train} drives.\n")
    for show, frames, values in zip(sources, tests, predicted, strict=True):
        show(evidence_of(frames, values))


if __name__ == "__main__":
    main()
