"""Extension boxes on held-out data: the paper's method, a fixed factor, and ours.

    python -m benchmarks.extension INPUT [INPUT ...]

Each input is split into folds by drive or by image, and each is measured after fitting to the rest.
The default is calibrated as the shipped one is: on the other folds of all inputs that are drives.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from tabulate import tabulate

from risk_tube_ros.detection.extension import Extension
from risk_tube_ros.drives.kitti import is_kitti_object
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation.boxes.metrics import (
    detection_figures,
    extend,
    extension_factors,
    needed_margins,
    overlap_figures,
    well_matched,
    with_margins,
)
from risk_tube_ros.evaluation.boxes.pairs import BoxPairs, box_pairs
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.training.extension import calibrate_extension, compare_methods, fit_extension
from risk_tube_ros.training.extension_head import train_head

FOLDS, BUDGET, CONTAINMENT = 4, 0.01, 0.9
DEFAULTS_BUDGET = 0.003
CONFORMAL = "ours, conformal for 90%"


def boxes_by_method(known: BoxPairs, new: BoxPairs, default: Extension) -> dict[str, Array]:
    matched, trials = known[well_matched(known)], compare_methods(known, BUDGET)
    fixed = next(trial for trial in trials if trial.method == "fixed")
    ours = fit_extension(known, "", trials[0])
    print(f"fit-extension keeps {trials[0].method}", file=sys.stderr)
    return {
        "tight": new.boxes,
        "fixed factor": extend(fit_extension(known, "", fixed), new),
        "paper, 1 - IOG": extend(train_head(matched, "", "paper"), new),
        "paper, -ln IOG": extend(train_head(matched, "", "paper-log"), new),
        "ours, fitted": extend(ours, new),
        "ours, default": extend(default, new),
        CONFORMAL: extend(ours, new, CONTAINMENT),
    }


def fixed_factor_like(found: BoxPairs, boxes: Array) -> Array:
    """The least that contains as many objects as `boxes` do, chosen on the very same data."""
    needed = needed_margins(found[well_matched(found)]).max(1)
    return with_margins(found, np.quantile(needed, overlap_figures(found, boxes)["containment"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+")
    paths = parser.parse_args().inputs
    pairs = {path: box_pairs(find_drives([path], "test"), DriveSettings()) for path in paths}
    drives = [found for path, (found, _) in pairs.items() if not is_kitti_object(path)]

    def default_without(new: BoxPairs) -> Extension:
        if not drives:
            return Extension.named(None)
        known = BoxPairs.join([found[~np.isin(found.sources, new.sources)] for found in drives])
        return calibrate_extension(Extension.named(None), known, "", DEFAULTS_BUDGET)

    for path, (found, labelled) in pairs.items():
        folds, boxes = np.unique(found.sources, return_inverse=True)[1] % FOLDS, {}
        for fold in range(FOLDS):
            known, new = found[folds != fold], found[folds == fold]
            for name, part in boxes_by_method(known, new, default_without(new)).items():
                boxes.setdefault(name, found.boxes.copy())[folds == fold] = part
        boxes["fixed factor that contains as many"] = fixed_factor_like(found, boxes[CONFORMAL])
        lines = [
            {
                path.name: name,
                **overlap_figures(found, each),
                "mAP@0.5": detection_figures(found, each, labelled)["mAP@0.5"],
            }
            for name, each in boxes.items()
        ]
        for table in lines, extension_factors(found):
            print(tabulate(table, "keys", "github", floatfmt=".3f"), end="\n\n")


if __name__ == "__main__":
    main()
