"""The shipped model on unseen generated drives, at several promises.

python -m benchmarks.generated [--drives 160]
"""

import argparse

from benchmarks.tables import COVERAGE_HEADERS, coverage_cells, print_table, rounded
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.evaluation.metrics import object_ratios, values
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_of, raw_outcomes
from risk_tube_ros.evaluation.summary import judged
from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.support.processes import in_parallel

SEED = 330
SETTINGS = TubeSettings()
PROMISES = 0.8, 0.9, 0.95


def has_odometry(drive: Drive) -> bool:
    return next(drive.frames()).ego is not None


def shipped_calibration() -> Calibration:
    return Calibration.of(model_of(SETTINGS), None)[0]


def _outcomes(index: int) -> Outcomes | None:
    drive = generated_drive([SEED, index])
    return raw_outcomes(drive, SETTINGS, model_of(SETTINGS)) if has_odometry(drive) else None


def _weakest_category(rows: Outcomes) -> str:
    parts = {each.name.lower(): rows[rows.risky & (rows.categories == each)] for each in Category}
    coverage, name = min(
        (values(object_ratios(part))["object_coverage"], name)
        for name, part in parts.items()
        if part.risky_objects
    )
    return f"`{name}`: {rounded(coverage)} of {parts[name].risky_objects}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drives", type=int, default=160)
    parts = list(filter(None, in_parallel(_outcomes, range(parser.parse_args().drives), "driving")))
    rows, shipped, lines = Outcomes.join(parts), shipped_calibration(), []
    for name, calibration in ("Shipped", shipped), ("Generated alone", shipped.refitted()):
        for promise in PROMISES:
            result = judged(rows, calibration, promise)
            lines.append(
                [name, rounded(promise), *coverage_cells(result), _weakest_category(result)]
            )
    title = f"Thresholds, on {len(parts)} drives with {rows.risky_objects} risky objects"
    print_table([title, "Promise", *COVERAGE_HEADERS, "Weakest category, by object"], lines)


if __name__ == "__main__":
    main()
