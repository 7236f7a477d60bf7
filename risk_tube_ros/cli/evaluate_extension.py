from itertools import chain
from pathlib import Path
from typing import Annotated

import numpy as np
from tabulate import tabulate

from risk_tube_ros.cli.options import POSITIONAL, PREDICTING, PUBLISHING, SCORING
from risk_tube_ros.detection.extension import Extension
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.drives.usage import fitted_to, unseen_drives
from risk_tube_ros.evaluation.boxes import metrics
from risk_tube_ros.evaluation.boxes.pairs import box_pairs


class Options(DriveSettings):
    """Measure a detector's boxes before and after their extension.

    Example: risk-tube evaluate-extension labelled --detector mine.onnx --extension extension.json
    """

    IGNORED = PREDICTING | SCORING | PUBLISHING - {"extension", "containment"}
    inputs: Annotated[tuple[Path, ...], POSITIONAL]
    """Folders with image_2/ and label_2/ as in KITTI, or labelled drives."""


def main(options: Options) -> None:
    extension, containment = Extension.named(options.extension), options.containment or 0.9
    used = {"the extension was fitted to": chain(*fitted_to(options.extension).values())}
    inputs = find_drives(options.inputs, "test")
    paths, notes, _ = unseen_drives(inputs, used, "the figures are too good")
    found, labelled = box_pairs(paths, options)
    variants = {
        "tight": found.boxes,
        "extended": metrics.extend(extension, found),
        f"containment {containment}": metrics.extend(extension, found, containment),
    }
    figures = [
        metrics.overlap_figures(found, boxes) | metrics.detection_figures(found, boxes, labelled)
        for boxes in variants.values()
    ]
    table = [[name, *(each[name] for each in figures)] for name in figures[0]]
    for name in np.unique(found.classes[metrics.well_matched(found)]):
        rows = found.classes == name
        own = (metrics.overlap_figures(found[rows], boxes[rows]) for boxes in variants.values())
        table.append([f"IOG {name}", *(each["IOG"] for each in own)])
    print(tabulate(table, list(variants), floatfmt=".3f"))
    print("\nThe factors that the tight boxes need, by the IoU at which they count as matched:")
    print(tabulate(metrics.extension_factors(found), "keys", floatfmt=".3f"))
    for note in notes:
        print(note)
