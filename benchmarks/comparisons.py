"""The paper's comparisons, on one base network and one set of data.

python -m benchmarks.comparisons GENERATED [OTHER_DRIVES ...] [--train 400]
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.baselines import by_distance
from benchmarks.methods import IDENTIFICATION, UNCERTAINTY, Evidence, Method
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.labels import NOBODY
from risk_tube_ros.evaluation.outcomes import UNTRACKED, Outcomes
from risk_tube_ros.evaluation.runs import labelled_drive, labelled_windows, model_named
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.prediction.prediction import Prediction
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.training.examples import Examples, examples_of

SETTINGS = DriveSettings(phantoms=False)
COLUMNS = [
    "coverage",
    "volume",
    "vehicle_coverage",
    "tube_volume",
    "temporal_consistency",
    "boundary_alignment",
    "risk_iou",
    "brake_count",
    "misaligned_brake_count",
]
LOGITS = ("base", "unaligned", "constant velocity")


def geometry(now: Scene, prediction: Prediction) -> dict[str, Array]:
    _, behind, beyond, left = now.future
    spread = np.sqrt(now.tracks.covariances[:, :4, :4].trace(axis1=1, axis2=2))
    return {
        "constant velocity": -now.future.outside * 10,
        "track spread": spread[:, None],
        "distance": by_distance(now, prediction),
        "left": left,
        "reach": np.where(
            (behind < 0) & (beyond < 0),
            now.frenet.half_across[:, None] + now.settings.vehicle_width / 2,
            -1,
        ),
        "sight": now.frenet.sight_lines / now.frenet.tangents,
    }


def _frames_of(spacing: float, path: Path) -> list[tuple[Outcomes, Examples, dict[str, Array]]]:
    drive = labelled_drive(path, SETTINGS, False, hindsight=False)
    model = model_named(SETTINGS.model)
    parts = [
        (
            Outcomes.of(drive.name, w.now, labels, prediction := model.predict(w)),
            Examples.of(w, labels, FeatureNames(), False),
            geometry(w.now, prediction),
        )
        for w, labels in labelled_windows(drive, SETTINGS, None, spacing)
        if len(w.now.tracks) and w.now.motion.measured
    ]
    return [_joined(parts)] if parts else []


def _joined(parts: list) -> tuple[Outcomes, Examples, dict[str, Array]]:
    rows, examples, values = zip(*parts, strict=True)
    return (
        Outcomes.join(rows),
        Examples.join(examples),
        {name: np.concatenate([each[name] for each in values]) for name in values[0]},
    )


def evidence_of(paths: list[Path], networks: dict, spacing: float) -> Evidence:
    from benchmarks.networks import predictions

    rows, examples, values = _joined(
        [p for parts in in_parallel(partial(_frames_of, spacing), paths, "tracking") for p in parts]
    )
    values |= predictions(networks, examples)
    shift = ((values["corrections"] @ [1, 1j]) * values.pop("sight")[:, None]).imag
    values["on the path"] = np.abs(values["left"] + shift) < values["reach"]
    tracked = rows.tracks != NOBODY
    for name, column in values.items():
        values[name] = np.full(
            (len(rows), *column.shape[1:]), UNTRACKED * (name in LOGITS), column.dtype
        )
        values[name][tracked] = column
    return Evidence(replace(rows, categories=values["base categories"]), values)


def table(folds: list[tuple[Evidence, Evidence]]) -> str:
    def figures(method: Method) -> list[float]:
        judged = [
            replace(new.rows, states=method(known, new) * (new.rows.tracks != NOBODY)[:, None])
            for known, new in folds
        ]
        rows = Outcomes.join(judged)
        values = metrics.values({**metrics.object_ratios(rows), **metrics.frame_ratios(rows)})
        return [values[name] for name in COLUMNS]

    lines = [[name, *figures(method)] for name, method in {**IDENTIFICATION, **UNCERTAINTY}.items()]
    return tabulate(lines, COLUMNS, "github", floatfmt=".2f")


def main() -> None:
    from benchmarks.networks import train_all

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generated", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--train", type=int, default=400, help="drives to train each network on")
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    train, calibration, test = (
        find_drives([options.generated], split) for split in ("train", "calibration", "test")
    )
    networks = train_all(
        examples_of(train[: options.train], SETTINGS, FeatureNames()), options.epochs
    )

    pair = (evidence_of(paths[:100], networks, 0.5) for paths in (calibration, test))
    print(f"\nGenerated test drives\n\n{table([tuple(pair)])}")
    for folder in options.others:
        every = evidence_of(find_drives([folder], "test"), networks, 0.1)
        drives = every.rows.drives
        folds = [(every[drives != each], every[drives == each]) for each in np.unique(drives)]
        print(f"\n{folder.name}, each drive calibrated on the others\n\n{table(folds)}")


if __name__ == "__main__":
    main()
