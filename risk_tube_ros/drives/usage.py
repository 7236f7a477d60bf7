"""Which drives a model or a file was fitted to, so that it is not measured on the same ones."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from risk_tube_ros.drives.fingerprints import fingerprints
from risk_tube_ros.drives.sources import SPLITS, find_drives, is_split
from risk_tube_ros.support.files import Stored, digest

TRAINING_RECORD = "training.drives.json"
FITTING_SUFFIX = ".drives.json"
FEWEST_TO_SPLIT = 20  # drives; fewer would leave too little to calibrate on
HELD_OUT = 5  # one drive in so many goes to calibration, and one to the test


class TrainingRecord(Stored):
    """In a model's folder. Drives are named by their fingerprints."""

    trained: tuple[str, ...] = ()  # with those of the model that it started from
    test: tuple[str, ...] = ()  # held out for `evaluate`

    @classmethod
    def of(cls, model: Path | None) -> "TrainingRecord":
        """Empty for a model without one."""
        if model and (path := model / TRAINING_RECORD).exists():
            return cls.load(path)
        return cls()


class FittingRecord(Stored):
    """Beside a calibration or an extension file."""

    file_hash: str
    drives: dict[str, tuple[str, ...]]  # fingerprints, by the part of the file that they went into


class Choice(NamedTuple):
    paths: list[Path]
    notes: list[str]
    seen: bool = False  # they have been used before, since no others were named


def fitted_to(file: Path | None) -> dict[str, tuple[str, ...]]:
    """The drives that a file was fitted to, if the record beside it is still that file's."""
    if not file or not file.is_file() or not (path := file.with_suffix(FITTING_SUFFIX)).exists():
        return {}
    record = FittingRecord.load(path)
    return record.drives if record.file_hash == digest(file) else {}


def record_fitting(file: Path, drives: Mapping[str, Iterable[str]]) -> None:
    if file.is_file() and not file.is_symlink():  # which /dev/stdout is
        parts = {name: tuple(sorted(set(each))) for name, each in drives.items()}
        FittingRecord(file_hash=digest(file), drives=parts).save(file.with_suffix(FITTING_SUFFIX))


def training_drives(inputs: Sequence[Path], start: Path | None) -> tuple[Choice, TrainingRecord]:
    """The drives to train on. Large folders without a split of their own are split 3:1:1."""
    found = {path: find_drives([path], "train") for path in inputs}
    prints = {drive: fingerprints(drive) for drives in found.values() for drive in drives}
    trained = set(TrainingRecord.of(start).trained)
    for path, drives in found.items():
        if drives == [path] or is_split(path) or path.resolve().name in SPLITS:
            trained.update(*(prints[drive] for drive in drives))

    free = sorted({min(each) for each in prints.values() if each and each.isdisjoint(trained)})
    count = len(free) // HELD_OUT * (len(free) >= FEWEST_TO_SPLIT)
    test, held = set(free[:count]), set(free[: 2 * count])
    paths = [drive for drives in found.values() for drive in drives if not prints[drive] & held]
    trained.update(*(prints[drive] for drive in paths))
    note = (
        f"Held out {count} drives for `calibrate` and {count} for `evaluate`: give both the same "
        "folder. To train on all drives, name each."
    )
    record = TrainingRecord(trained=tuple(sorted(trained)), test=tuple(sorted(test)))
    return Choice(paths, [note] * bool(count)), record


def unseen_drives(paths: Sequence[Path], used: Mapping[str, Iterable[str]], harm: str) -> Choice:
    """Leave out the drives that have been used, unless that would leave none.

    `used` has fingerprints by a phrase such as "the model was trained on", the gravest first.
    `harm` says what comes of using them all the same.
    """
    choice, prints = Choice(list(paths), []), cache(fingerprints)
    for phrase, each in used.items():
        known = set(each)
        rest = [path for path in choice.paths if not known or prints(path).isdisjoint(known)]
        if not rest:
            note = f"Warning: {phrase} every drive that is used here, so {harm}. Name others."
            return Choice(choice.paths, [*choice.notes, note], seen=True)
        if count := len(choice.paths) - len(rest):
            choice = Choice(
                rest, [*choice.notes, f"Left out {count} of the drives: {phrase} them."]
            )
    return choice
