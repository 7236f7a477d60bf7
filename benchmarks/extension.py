"""Extension boxes on held-out data: the paper's method, a fixed factor, and ours.

    python -m benchmarks.extension INPUT [INPUT ...]

Each input is split into folds by drive or by image, and each is measured after fitting to the rest.
The default is calibrated as the shipped one is: on the other folds of all inputs that are drives.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table, rounded
from risk_tube_ros.detection.extension import Extension
from risk_tube_ros.drives.kitti import is_kitti_object
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation.boxes.metrics import (
    detection_figures,
    extend,
    needed_margins,
    overlap_figures,
    well_matched,
    with_margins,
)
from risk_tube_ros.evaluation.boxes.pairs import BoxPairs, TrueBoxes, box_pairs
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel

FOLDS, BUDGET, CONTAINMENT = 2, 0.01, 0.9
DEFAULTS_BUDGET = 0.003
FITTED, CONFORMAL = "`fit-extension`", "the same, conformal for 90%"
COLUMNS = {
    "IoU": "IoU",
    "uncovered area removed": "Removed",
    "containment": "Contained",
    "area": "Area",
    "mAP@0.5": "mAP@0.5",
}


def held_out(
    drives: list[BoxPairs], fold: tuple[BoxPairs, BoxPairs]
) -> tuple[str, dict[str, Array]]:
    """The method that wins on a fold's known boxes, and each row's boxes for its new ones."""
    # Here, so that the other workers need no torch.
    from risk_tube_ros.training.extension import calibrate_extension, compare_methods, fit_extension
    from risk_tube_ros.training.extension_head import train_head

    (known, new), default = fold, Extension.named(None)
    if drives:
        others = BoxPairs.join([found[~np.isin(found.sources, new.sources)] for found in drives])
        default = calibrate_extension(default, others, "", DEFAULTS_BUDGET)
    matched, trials = known[well_matched(known)], compare_methods(known, BUDGET)
    fixed = next(trial for trial in trials if trial.method == "fixed")
    best = fit_extension(known, "", trials[0])
    return trials[0].method, {
        "tight": new.boxes,
        "fixed factor": extend(fit_extension(known, "", fixed), new),
        "paper, 1 - IOG": extend(train_head(matched, "", "paper"), new),
        "paper, -ln IOG": extend(train_head(matched, "", "paper-log"), new),
        "default": extend(default, new),
        FITTED: extend(best, new),
        CONFORMAL: extend(best, new, CONTAINMENT),
    }


def fixed_factor_like(found: BoxPairs, boxes: Array) -> Array:
    """The least that contains as many objects as `boxes` do, chosen on the very same data."""
    needed = needed_margins(found[well_matched(found)]).max(1)
    return with_margins(found, np.quantile(needed, overlap_figures(found, boxes)["containment"]))


def _cells(found: BoxPairs, labelled: TrueBoxes, boxes: Array) -> list[str]:
    figures = overlap_figures(found, boxes) | detection_figures(found, boxes, labelled)
    return [rounded(figures[name], 3) for name in COLUMNS]


def _folds(found: BoxPairs) -> Array:
    """(FOLDS, N): which boxes each fold holds out."""
    return np.unique(found.sources, return_inverse=True)[1] % FOLDS == np.arange(FOLDS)[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+")
    paths = parser.parse_args().inputs
    pairs = {path: box_pairs(find_drives([path], "test"), DriveSettings()) for path in paths}
    drives = [found for path, (found, _) in pairs.items() if not is_kitti_object(path)]
    splits = [(found[~new], found[new]) for found, _ in pairs.values() for new in _folds(found)]
    results = list(in_parallel(partial(held_out, drives), splits, "fitting"))

    for path, (found, labelled) in pairs.items():
        boxes, winners = dict[str, Array](), []
        for new in _folds(found):
            winner, parts = results.pop(0)
            winners.append(f"`{winner}`")
            for name, part in parts.items():
                boxes.setdefault(name, found.boxes.copy())[new] = part
        boxes["fixed factor that contains as many"] = fixed_factor_like(found, boxes[CONFORMAL])
        kept = f", which keeps {' or '.join(dict.fromkeys(winners))}"
        cells = in_parallel(partial(_cells, found, labelled), list(boxes.values()), "measuring")
        lines = [
            [name + kept * (name == FITTED), *row] for name, row in zip(boxes, cells, strict=True)
        ]
        title = f"`{path.name}`, {well_matched(found).sum():,} boxes in {FOLDS} folds"
        print_table([title, *COLUMNS.values()], lines)


if __name__ == "__main__":
    main()
