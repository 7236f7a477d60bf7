import hashlib
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from risk_tube_ros.cli.options import POSITIONAL, ClusterSettings
from risk_tube_ros.drives.excerpts import ExcerptSettings
from risk_tube_ros.drives.sources import located, recordings_in
from risk_tube_ros.evaluation.runs import model_of
from risk_tube_ros.events.report import write_report
from risk_tube_ros.events.search import Searched, search
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import refuse_overwriting, replacing
from risk_tube_ros.support.processes import in_parallel


class Options(ClusterSettings, ExcerptSettings):  # type: ignore[misc]
    """The collision alerts in recordings, one line of JSON for each. Needs no ROS. If the job is
    interrupted, or a file cannot be read, the same command goes on with what is left.

    Example: risk-tube events dashcam/ -o events.jsonl --report events.html
    """

    IGNORED = ("objects_topic",)
    inputs: Annotated[tuple[Path, ...], POSITIONAL]
    """Whatever `risk-tube run` takes, or folders of it."""
    output: Path = Path("events.jsonl")
    """The JSON Lines file."""
    report: Path | None = None
    """Also write a web page, with a picture for each event."""


def main(options: Options) -> None:
    paths = list(dict.fromkeys(each for path in options.inputs for each in recordings_in(path)))
    if not paths:
        raise InputError(f"{options.inputs[0]} holds no video, bag or folder of images")
    refuse_overwriting(paths, outputs := [options.output, options.report])
    for output in filter(None, outputs):
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise InputError(f"cannot write {output}: name a file in a folder that exists")
    settings = ExcerptSettings(**{x: getattr(options, x) for x in ExcerptSettings.model_fields})
    terms = f"{settings!r} {model_of(settings).hash} {bool(options.report)}"

    folder = _work_folder(options.output)
    parts = {path: folder / f"{_key(path, terms)}.json" for path in paths}
    left = [path for path, part in parts.items() if not part.exists() or Searched.load(part).error]
    if len(left) < len(paths):
        print(f"{len(paths) - len(left)} of {len(paths)} were searched before", file=sys.stderr)
    work = partial(search, settings, bool(options.report), len(left) == 1)
    for path, searched in zip(
        left, in_parallel(work, left, "searching", options.cluster), strict=True
    ):
        searched.save(parts[path])

    failed = _write_lines(options.output, list(parts.values()))
    if options.report:
        write_report(options.report, list(parts.values()))
    if failed:
        raise InputError(
            f"{failed} of {len(paths)} recordings could not be searched to their end: see above. "
            f"The events that were found are in {options.output}"
        )
    shutil.rmtree(folder)


def _work_folder(output: Path) -> Path:
    """Beside the output, unless that is a pipe or a device."""
    piped = output.is_char_device() or output.is_fifo()
    folder = (Path() if piped else output.parent) / f".{output.name}.parts"
    folder.mkdir(exist_ok=True)
    return folder


def _key(path: Path, terms: str) -> str:
    """It changes with the recording, and with whatever else decides the result."""
    path = located(path)
    files = [each for each in path.iterdir() if each.name[0] != "."] if path.is_dir() else [path]
    stats = sorted(
        (each.stat().st_size, each.stat().st_mtime_ns) for each in files if each.exists()
    )
    return hashlib.sha256(ascii((path, stats, terms)).encode()).hexdigest()[:24]


def _write_lines(output: Path, parts: list[Path]) -> int:
    """Says what became of each recording, and returns how many failed."""
    failed = count = 0
    with replacing(output) as scratch, scratch.open("w", encoding="utf-8") as lines:
        for searched in map(Searched.load, parts):
            lines.writelines(f"{event.model_dump_json()}\n" for event in searched.events)
            failed, count = failed + bool(searched.error), count + len(searched.events)
            if searched.error or searched.blind_frames or len(parts) == 1:
                name = f"{searched.input}: " * (searched.input not in searched.error)
                print(name + (searched.error or searched.summary), file=sys.stderr)
    print(f"Events: {count}. Recordings: {len(parts)}.", file=sys.stderr)
    return failed
