from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field
from tabulate import tabulate

from risk_tube_ros.cli.options import POSITIONAL, PREDICTING, PUBLISHING, SCORING
from risk_tube_ros.detection.extension import Extension
from risk_tube_ros.drives.fingerprints import fingerprints
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.drives.usage import fitted_to, record_fitting
from risk_tube_ros.evaluation.boxes.pairs import BoxPairs, box_pairs
from risk_tube_ros.support.files import refuse_overwriting

if TYPE_CHECKING:
    from risk_tube_ros.training.extension import Trial


class Options(DriveSettings):
    """Fit the extension boxes to a detector. With --extension, that file's head is kept and only
    its margins are calibrated.

    Example: risk-tube fit-extension labelled --detector mine.onnx -o extension.json
    """

    IGNORED = PREDICTING | SCORING | PUBLISHING - {"extension"}
    inputs: Annotated[tuple[Path, ...], POSITIONAL]
    """Folders with image_2/ and label_2/ as in KITTI, or labelled drives."""
    output: Path
    """The file to write; give it as the setting `extension`."""
    method: Literal["best", "fixed", "sides", "paper", "paper-log"] = "best"
    """`best` keeps the winner on held-out folds among: `fixed`, one factor for all boxes; `sides`,
    a margin for each side; `paper` and `paper-log`, the paper's k_w and k_h, trained with 1 - IOG
    or -ln IOG. When named here, those two ignore the budget, as in the paper."""
    iou_budget: float = Field(0.01, ge=-0.1, le=0.3)
    """The mean IoU that the margins may cost."""


def main(options: Options) -> None:
    from risk_tube_ros.training.extension import calibrate_extension, fit_extension

    refuse_overwriting(options.inputs, [options.output])
    head = Extension.load(options.extension) if options.extension else None
    paths, earlier = find_drives(options.inputs, "calibration"), fitted_to(options.extension)
    found, _ = box_pairs(paths, options)
    used = [each for path in paths for each in fingerprints(path)]
    origin = ", ".join(path.resolve().name for path in options.inputs)
    if head:
        calibrate_extension(head, found, origin, options.iou_budget).save(options.output)
    else:
        trials = _trials(found, options)
        fit_extension(found, origin, trials[0]).save(options.output)
        print(_verdict(trials, options.iou_budget))
    record_fitting(
        options.output, {"head": earlier.get("head", ()) if head else used, "margins": used}
    )
    print(f"Wrote {options.output}")


def _trials(found: BoxPairs, options: Options) -> "list[Trial]":
    from risk_tube_ros.training.extension import compare_methods, cross_validate

    if options.method == "best":
        return compare_methods(found, options.iou_budget)
    budget = None if options.method.startswith("paper") else options.iou_budget
    return [cross_validate(found, options.method, budget)]


def _verdict(trials: "list[Trial]", iou_budget: float) -> str:
    rows = [(trial.method, trial.iou_cost, trial.removed) for trial in trials]
    table = tabulate(
        rows, ("On held-out folds", "IoU lost", "uncovered area removed"), floatfmt=".3f"
    )
    if len(trials) == 1:
        return table
    best, second = trials[:2]
    why = f"it removes {best.removed:.1%} of the uncovered area within the IoU budget"
    if best.iou_cost > iou_budget + 1e-3:
        why = "no method keeps to the IoU budget, and it comes nearest"
    elif second.iou_cost <= iou_budget + 1e-3:
        why += f", and `{second.method}` {second.removed:.1%}"
    return f"{table}\nKept `{best.method}`: {why}."
