from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from risk_tube_ros.cli.options import POSITIONAL, PREDICTING, PUBLISHING, SCORING
from risk_tube_ros.detection.extension import Extension
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation.boxes.pairs import box_pairs
from risk_tube_ros.support.files import refuse_overwriting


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
    method: Literal["sides", "paper", "paper-log"] = "sides"
    """A margin for each side; or the paper's k_w and k_h, trained with 1 - IOG or -ln IOG."""
    iou_budget: float = Field(0.01, ge=-0.1, le=0.3)
    """The mean IoU that the margins may cost."""


def main(options: Options) -> None:
    from risk_tube_ros.training.extension import calibrate_extension, fit_extension

    refuse_overwriting(options.inputs, [options.output])
    head = Extension.load(options.extension) if options.extension else None
    found, _ = box_pairs(find_drives(options.inputs, "calibration"), options)
    origin = ", ".join(path.resolve().name for path in options.inputs)
    if head:
        calibrate_extension(head, found, origin, options.iou_budget).save(options.output)
    else:
        fit_extension(found, origin, options.method, options.iou_budget).save(options.output)
    print(f"Wrote {options.output}")
