"""Online updates under late, rare and correlated labels: quantile tracking against SAOCP.

    python -m benchmarks.online [RECORDED_DRIVES ...] [--pool 130]

For each shift, a pool of drives is generated. Each seed draws a stream from it: ordinary drives,
and then shifted ones until 100 risky objects have passed. The thresholds that it ends with are
measured on the pool's other drives.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from math import radians
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.saocp import Saocp
from risk_tube_ros.conformal.buffer_zones import CELLS, BufferZones, nonconformity
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.conformal.online import OnlineState, OnlineThresholds, Source
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.calibrate import fit_samples
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_named, raw_outcomes, scored, truth_in_hindsight
from risk_tube_ros.geometry.risk import PATH_SECONDS, STEP
from risk_tube_ros.simulation import hazards
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.simulation.sensor import Sensor
from risk_tube_ros.support.processes import in_parallel

COVERAGE, SEEDS, ADAPTING = 0.9, 20, 100
SETTINGS = DriveSettings(phantoms=False)
TOP = 8.0  # SAOCP tracks TOP - logit, within [0, 2 * TOP + 4]


def _noisier(sensor: Sensor) -> None:
    sensor.jitter = 0.06


def _pitched(sensor: Sensor) -> None:
    sensor.pitch_error += radians(2)


SHIFTS = {
    "none": {},
    "noisier boxes": {"adjust": _noisier},
    "camera pitched by 2 degrees": {"adjust": _pitched},
    "erratic traffic": {
        "hazards": [
            hazards.cut_in,
            hazards.oncoming_turn,
            hazards.crossing_vehicle,
            hazards.pull_out,
        ]
    },
}


class Frozen:
    def __init__(self, zones: BufferZones) -> None:
        self.zones = zones

    def learn(self, risky: Outcomes) -> None:
        """Frozen thresholds ignore their labels."""


class Tracking(Frozen):
    def __init__(self, source: Source, zones: BufferZones) -> None:
        self.zones = self._calibrated = zones
        self._source = source
        self._thresholds = OnlineThresholds(OnlineState(model_hash="", calibration_hash=""))

    def learn(self, risky: Outcomes) -> None:
        cells = risky.categories, risky.groups
        missed = -nonconformity(risky.logits, risky.truth) < self.zones.lower[cells]
        self._thresholds.learn(
            self._source, cells, missed, COVERAGE, max(float(risky.dt.mean()), 0.1)
        )
        self.zones = self._thresholds.apply(self._calibrated)


class Betting(Frozen):
    def __init__(self, zones: BufferZones) -> None:
        self.zones = zones
        self._cells = {
            cell: Saocp(COVERAGE, 2 * TOP + 4, TOP - zones.lower[cell])
            for cell in np.ndindex(CELLS)
        }

    def learn(self, risky: Outcomes) -> None:
        for *cell, score in zip(
            risky.categories, risky.groups, -nonconformity(risky.logits, risky.truth), strict=True
        ):
            self._cells[tuple(cell)].update(np.clip(TOP - score, 0, 2 * TOP + 4))
        self.zones = replace(
            self.zones,
            lower=TOP - np.reshape([each.radius for each in self._cells.values()], CELLS),
        )


UPDATERS: dict[str, Callable[[BufferZones], Frozen]] = {
    "frozen": Frozen,
    "hindsight": partial(Tracking, Source.HINDSIGHT),
    "feedback": partial(Tracking, Source.FEEDBACK),
    "feedback, SAOCP": Betting,
}


def stream(updater: Frozen, drives: Iterable[Outcomes]) -> Outcomes:
    """Judge the drives step by step, with each label arriving 6 s late."""
    judged, waiting = [], []
    for rows in drives:
        ticks = (rows.stamps / STEP).astype(int)
        for tick in np.unique(ticks):
            judged.append(part := rows[ticks == tick].judged(updater.zones))
            waiting.append(part[part.risky & part.detected])
            if len(waiting) > PATH_SECONDS / STEP and (risky := waiting.pop(0)):
                updater.learn(risky)
    return Outcomes.join(judged)


def _outcomes(shift: str, index: int) -> tuple[Outcomes, Outcomes] | None:
    """By the truth, and by hindsight."""
    drive = generated_drive([100 + list(SHIFTS).index(shift), index], **SHIFTS[shift])
    model = model_named(SETTINGS.model)
    if next(drive.frames()).ego is None:
        return None
    drive = drive.mapped(lambda frame: replace(frame, plan=None))
    in_hindsight = replace(drive, truth=partial(truth_in_hindsight, drive, SETTINGS))
    true, guessed = (raw_outcomes(each, SETTINGS, model) for each in (drive, in_hindsight))
    return (true, guessed) if true and guessed else None


def _until_enough(
    pool: list[tuple[Outcomes, Outcomes]], rng: np.random.Generator
) -> tuple[list, list]:
    shuffled = [pool[index] for index in rng.permutation(len(pool))]
    counts = np.cumsum(
        [len(np.unique(rows.actors[rows.risky & rows.detected])) for rows, _ in shuffled]
    )
    end = counts.searchsorted(ADAPTING, side="right")
    return shuffled[:end], shuffled[end:]


def _figures(rows: Outcomes) -> list[float]:
    values = metrics.values(
        {
            name: ratio
            for name, ratio in metrics.object_ratios(rows).items()
            if name in ("coverage", "volume")
        }
    )
    return list(values.values())


def _after_shift(pools: dict[str, list], zones: BufferZones, shift: str) -> list[str]:
    figures = {name: [] for name in UPDATERS}
    for rng in map(np.random.default_rng, range(SEEDS)):
        before = _until_enough(pools["none"], rng)[0][:20]
        (after, rest) = _until_enough(pools[shift], rng)
        rest = Outcomes.join([rows[rows.risky | (rows.logits.max(1) > -14)] for rows, _ in rest])
        for name, make in UPDATERS.items():
            labelled = [pair[name == "hindsight"] for pair in before + after]
            stream(updater := make(zones), (rows[rows.risky] for rows in labelled))
            figures[name].append(_figures(rest.judged(updater.zones)))
    return [
        shift,
        *(
            "{:.3f} at {:.2f}".format(*np.mean(each, 0)) + f" (sd {np.std(each, 0)[0]:.3f})"
            for each in figures.values()
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("recorded", type=Path, nargs="*")
    parser.add_argument("--pool", type=int, default=130, help="drives for each shift")
    options = parser.parse_args()
    pools = {
        shift: list(
            filter(None, in_parallel(partial(_outcomes, shift), range(options.pool), shift))
        )
        for shift in SHIFTS
    }
    # Thresholds from ordinary generated drives alone, so that every seed starts on target.
    ordinary = fit_samples(Outcomes.join([rows for rows, _ in pools["none"]]), "generated")
    zones = Calibration(model_hash="", samples=ordinary).zones(COVERAGE, planned=False)
    print(
        tabulate(
            [_after_shift(pools, zones, shift) for shift in SHIFTS],
            ["coverage at volume", *UPDATERS],
            "github",
        )
    )

    for folder in options.recorded:
        drives = [
            parts[0]
            for _, parts in in_parallel(
                partial(scored, SETTINGS), find_drives([folder], "test"), folder.name
            )
            if parts
        ]
        lines = [
            [name, *_figures(stream(make(zones), drives))]
            for name, make in UPDATERS.items()
            if name != "hindsight"
        ]
        print(
            tabulate(
                lines,
                [f"{folder.name}, from generated thresholds", "coverage", "volume"],
                "github",
                floatfmt=".3f",
            )
        )


if __name__ == "__main__":
    main()
