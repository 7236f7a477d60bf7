"""The promise on real drives, with thresholds that were not fitted to the drive that is scored.

    python -m benchmarks.promise kitti/det/yolox kitti/det/rrc --held-out
    python -m benchmarks.promise waymo/

With --held-out, each drive gets the shipped calibration's generated samples and those of the other
drives, from all folders. Without it, the shipped calibration. All figures are the pipeline's.
"""

import argparse
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.generated import shipped_calibration
from benchmarks.tables import print_table, ratio_cell, rounded
from risk_tube_ros.conformal.calibration import Calibration, Margins
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.calibrate import Scored, samples_of
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import measured, model_of, scored
from risk_tube_ros.evaluation.thresholds import tuned
from risk_tube_ros.geometry.risk import STEPS
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.simulation.planners import PlanKind
from risk_tube_ros.support.processes import in_parallel

SETTINGS = DriveSettings()
RELEASED = "kinematic-0.1"
SWEEP = 0.85, 0.92, 0.96, 0.985  # settings of `coverage` for the released model
TOWN = 5, 14  # m/s
FIGURES = {
    "coverage": "Coverage by frame",
    "object_coverage": "Coverage by object",
    "vehicle_coverage": "Vehicles, by frame",
    "vehicle_object_coverage": "Vehicles, by object",
    "vulnerable_coverage": "People and two-wheelers, by frame",
    "vulnerable_object_coverage": "People and two-wheelers, by object",
    "end_to_end_coverage": "End-to-end coverage",
    "volume": "Volume",
    "false_alarm_rate": "False-alarm rate",
    "risk_precision": "Risk precision",
    "risk_recall": "Risk recall",
    "phantom_steps_per_frame": "Phantom steps per frame",
    "flicker_per_track_minute": "Flicker per track-minute",
    "gap_coverage": "`gap` holds",
    "time_to_collision_coverage": "`time_to_collision` holds",
    "region_coverage_0": "The first step's region holds",
    "region_area_0": "The first step's mean area, m²",
    "region_coverage_7": "The last step's region holds",
    "region_area_7": "The last step's mean area, m²",
}
UNIT = Margins(np.ones(STEPS), 0, 0)
WITH_INTERVALS = "coverage", "object_coverage", "volume"
Job = tuple[DriveSettings, PlanKind, Path]


def held_out(scores: Mapping[Path, Sequence[Scored]], name: str) -> Calibration:
    """The shipped calibration, as if it had seen the drive of this name in no folder."""
    others = [each for path, own in scores.items() if path.name != name for each in own]
    return shipped_calibration().refitted(samples_of(others))


def held_out_settings(paths: Sequence[Path], scratch: Path) -> dict[Path, DriveSettings]:
    scores = dict(zip(paths, in_parallel(partial(scored, SETTINGS), paths, "scoring"), strict=True))
    for name in {path.name for path in paths}:
        held_out(scores, name).save(scratch / f"{name}.json")
    return {path: DriveSettings(calibration=scratch / f"{path.name}.json") for path in paths}


def _measured(job: Job) -> Outcomes | None:
    """With errors relative to the drive's own margins, which makes them all UNIT."""
    settings, rows = job[0], measured(*job)[0]
    if rows:
        calibration = Calibration.of(model_of(settings), settings.calibration)[0]
        for trust in Trust:
            margins, own = calibration.margins(settings.coverage, trust), rows.trust == trust
            rows.region_errors[own] /= margins.regions
            rows.region_areas[own] *= margins.regions**2
            rows.gap_errors[own] -= margins.gap
            rows.time_errors[own] -= margins.time_to_collision
    return rows


def outcomes(jobs: Sequence[Job]) -> Outcomes:
    return Outcomes.join(list(filter(None, in_parallel(_measured, jobs, "measuring"))))


def figures(rows: Outcomes) -> dict[str, float]:
    return metrics.values(metrics.object_ratios(rows))


def column(rows: Outcomes) -> dict[str, str]:
    ratios = metrics.object_ratios(rows) | metrics.frame_ratios(rows)
    ratios |= metrics.metric_ratios(rows, UNIT)
    values, cells = metrics.values(ratios), {"Risky objects": str(rows.risky_objects)}
    for name, title in FIGURES.items():
        cells[title] = rounded(values[name], 2 if values[name] < 10 else 0)
        if name in WITH_INTERVALS:
            cells[title] = ratio_cell(ratios[name], rows.drives)
    cyclists = rows[rows.kinds == Kind.BICYCLE]
    shares = ", ".join(rounded(figures(cyclists)[name]) for name in ("coverage", "object_coverage"))
    return cells | {"Cyclists, by frame and by object": f"{shares} of {cyclists.risky_objects}"}


def in_town(rows: Outcomes) -> Outcomes:
    return rows[np.digitize(rows.ego_speeds, TOWN) == 1]


def comparison(rows: Outcomes, sweep: Sequence[Outcomes]) -> list[str]:
    """The released model's volume is interpolated, and never extrapolated, in its logarithm."""
    own, known = figures(rows), [figures(each) for each in sweep]
    coverages, volumes = ([each[name] for each in known] for name in ("object_coverage", "volume"))
    released = np.exp(np.interp(own["object_coverage"], coverages, np.log(volumes), np.nan, np.nan))
    constant = figures(tuned(rows, rows.constant_velocity))["volume"]
    others = (f"{rounded(x)}, {rounded(own['volume'] / x)}" for x in (released, constant))
    return [rounded(own["object_coverage"]), rounded(own["volume"]), *others]


def report(
    folders: Mapping[str, list[Path]],
    settings: Mapping[Path, DriveSettings],
    plans: Sequence[PlanKind],
) -> None:
    columns, comparisons = {}, []
    released = [DriveSettings(model=RELEASED, coverage=each) for each in SWEEP]
    for name, paths in folders.items():
        rows = outcomes([(settings[path], PlanKind.NONE, path) for path in paths])
        columns[name] = column(rows)
        for plan in plans:
            planned = outcomes([(settings[path], plan, path) for path in paths])
            columns[f"{name}, {plan.value}"] = column(planned)
        sweep = [outcomes([(each, PlanKind.NONE, path) for path in paths]) for each in released]
        comparisons += [
            [name, *comparison(rows, sweep)],
            [f"{name}, at 5-14 m/s", *comparison(in_town(rows), list(map(in_town, sweep)))],
        ]
    titles = next(iter(columns.values()))
    print_table(["", *columns], ([x, *(each[x] for each in columns.values())] for x in titles))
    headers = "Coverage by object", "Volume", "Release 0.1.0's, and ours over it"
    print_table(["Without a plan", *headers, "Constant velocity's, likewise"], comparisons)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--plans", type=PlanKind, nargs="*", default=[])
    options = parser.parse_args()
    folders = {each.name: find_drives([each], "test") for each in options.folders}
    paths = [path for each in folders.values() for path in each]
    with TemporaryDirectory() as scratch:
        shipped = dict.fromkeys(paths, SETTINGS)
        settings = held_out_settings(paths, Path(scratch)) if options.held_out else shipped
        report(folders, settings, options.plans)


if __name__ == "__main__":
    main()
