"""The shipped thresholds in other corridors than the one that they were calibrated for.

python -m benchmarks.corridors DRIVES
"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.generated import shipped_calibration
from benchmarks.tables import COVERAGE_HEADERS, coverage_cells, print_table, rounded
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation.metrics import object_ratios, values
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import measured
from risk_tube_ros.evaluation.summary import held_out_states
from risk_tube_ros.simulation.planners import PlanKind
from risk_tube_ros.support.processes import in_parallel

CORRIDORS = (
    DriveSettings(corridor_length=3, margin_vulnerable=0.4, margin_vehicle=0.2),
    DriveSettings(corridor_length=20, margin_vulnerable=2.5, margin_vehicle=1),
)
HEADERS = (
    *("Length, and margins for people and for the rest", "Risky objects", *COVERAGE_HEADERS),
    *("Vehicles, by object", "People and two-wheelers, by object", "Recalibrated, by object"),
)


def _line(settings: DriveSettings, paths: list[Path]) -> list[object]:
    results = in_parallel(partial(measured, settings, PlanKind.NONE), paths, "evaluating")
    rows = Outcomes.join([each for each, _ in results if each])
    shipped = values(object_ratios(rows))
    held_out = held_out_states(rows, shipped_calibration(), settings.coverage)
    margins = f"{settings.margin_vulnerable:g} and {settings.margin_vehicle:g}"
    return [
        f"{settings.corridor_length:g}, {margins} m",
        rows.risky_objects,
        *coverage_cells(rows),
        rounded(shipped["vehicle_object_coverage"]),
        rounded(shipped["vulnerable_object_coverage"]),
        rounded(values(object_ratios(held_out))["object_coverage"]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drives", type=Path)
    paths = find_drives([parser.parse_args().drives], "test")
    print_table(HEADERS, [_line(settings, paths) for settings in CORRIDORS])


if __name__ == "__main__":
    main()
