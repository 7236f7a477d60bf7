"""Both shipped models on rendered drives, each drive judged by thresholds from the others.

python -m benchmarks.visual RENDERED

Of a folder that tools/render.py has split, only test/ is taken.
"""

import argparse
from pathlib import Path

from benchmarks.tables import COVERAGE_HEADERS, coverage_cells, print_table
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation.calibrate import fit_samples
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import SPACING, labelled_drive, labelled_windows, model_of
from risk_tube_ros.evaluation.summary import held_out_states
from risk_tube_ros.support.processes import in_parallel

MODELS = "kinematic", "visual"
SETTINGS = DriveSettings()


def _outcomes(path: Path) -> list[list[Outcomes]]:
    """For each labelled frame, each model's. They see the same tracks."""
    kinematic, visual = (model_of(DriveSettings(model=name)) for name in MODELS)
    drive = labelled_drive(path, SETTINGS, needs_images=True, hindsight=False)
    return [
        [Outcomes.of(drive.name, w.now, labels, each.predict(w)) for each in (kinematic, visual)]
        for w, labels in labelled_windows(drive, SETTINGS, visual.encoder, SPACING)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rendered", type=Path)
    paths, lines = find_drives([parser.parse_args().rendered], "test"), []
    if len(paths) < 2:
        parser.error("thresholds need other drives: name a folder of several")
    frames = [frame for drive in in_parallel(_outcomes, paths, "tracking") for frame in drive]
    for name, parts in zip(MODELS, zip(*frames, strict=True), strict=True):
        rows = Outcomes.join(parts)
        # Not the shipped calibrations, since only one of them has generated samples to add.
        own = Calibration(model_hash="", samples=fit_samples(rows, "recorded"))
        lines.append([f"`{name}`", *coverage_cells(held_out_states(rows, own, SETTINGS.coverage))])
    title = f"Model, on {len(paths)} drives with {rows.risky_objects} risky objects"
    print_table([title, *COVERAGE_HEADERS], lines)


if __name__ == "__main__":
    main()
