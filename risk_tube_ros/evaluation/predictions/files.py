"""Ties the lines of a file of predictions, or of a folder of such files, to their drives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os.path import abspath
from pathlib import Path

from risk_tube_ros.evaluation.predictions.lines import Line, read_lines
from risk_tube_ros.support.errors import InputError

MAX_LINES, MAX_TUBES = 1_000_000, 10_000_000  # in all files together; they are held in memory
SUFFIX = ".jsonl"
NAMED = 3  # examples in a message


def lines_by_drive(source: Path, drives: Sequence[Path]) -> tuple[list[list[Line]], list[str]]:
    """The lines of each drive, and notes on those that belong to none.

    A drive is named by a line's `drive`, or else by the file's place in the folder. The name is the
    end of the drive's path, with or without its suffix.
    """
    fitting = defaultdict(list)
    for index, drive in enumerate(drives):
        for ending in _endings(drive):
            fitting[ending].append(index)
    found, others = [list[Line]() for _ in drives], []
    for name, lines in _by_name(source).items():
        where = f"{lines[0].file}, line {lines[0].number}"
        if name is None and len(drives) > 1:
            raise InputError(
                f"{where} does not say which of the {len(drives)} drives it is for: add a key "
                f'such as "drive": "{drives[0].stem}", or name a folder with a {SUFFIX} for each'
            )
        indices = [0] if name is None else fitting.get(Path(name).parts, [])
        if len(indices) > 1:
            both = " and ".join(str(drives[index]) for index in indices[:2])
            raise InputError(f"{where}: the name {name!r} fits {both}: give more of its path")
        if not indices:
            others.append(repr(name))
        elif found[indices[0]]:
            raise InputError(f"{where} names {drives[indices[0]]} in a second way: keep to one")
        else:
            found[indices[0]] = lines
    if not any(found):
        raise InputError(
            f"{source} is for {listed(others)}, and for none of the drives: "
            f"name those by the end of their paths, such as {drives[0].stem!r}"
        )
    note = f"Left out the lines for {listed(others)}: no such drive is among those measured."
    return found, [note] * bool(others)


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMED]) + f" and {len(names) - NAMED} more" * (len(names) > NAMED)


def _endings(drive: Path) -> set[tuple[str, ...]]:
    *folders, name = Path(abspath(drive)).parts  # noqa: PTH100, since a link keeps its own name
    forms = (*folders, name), (*folders, Path(name).stem)
    return {parts[start:] for parts in forms for start in range(len(parts))}


def _by_name(source: Path) -> dict[str | None, list[Line]]:
    named, lines, tubes = defaultdict(list), 0, 0
    for file, default in _files(source):
        for line in read_lines(file):
            lines, tubes = lines + 1, tubes + len(line.tubes)
            if lines > MAX_LINES or tubes > MAX_TUBES:
                raise InputError(
                    f"{source} is over the limit of {MAX_LINES:,} lines or {MAX_TUBES:,} tubes: "
                    "measure fewer drives at once"
                )
            named[default if line.drive is None else line.drive].append(line)
    if not named:
        raise InputError(f"{source} holds no lines: name a {SUFFIX} file, or a folder of them")
    return named


def _files(source: Path) -> Iterator[tuple[Path, str | None]]:
    """Each with the drive that its place names."""
    if not source.exists():
        raise InputError(f"there is no {source}: check the path")
    if not source.is_dir():
        yield source, None
        return
    for file in sorted(source.rglob(f"*{SUFFIX}")):
        place = file.relative_to(source)
        if file.is_file() and not any(part.startswith(".") for part in place.parts):
            yield file, str(place.with_suffix(""))
