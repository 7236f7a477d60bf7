from collections.abc import Iterator
from math import inf
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic import Field

from risk_tube_ros.cli.installation import check_installation
from risk_tube_ros.cli.options import POSITIONAL
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.sensing.findings import Finding, Verdict
from risk_tube_ros.support.errors import InputError

NOT_REMAPPED = "report", "objects"
FAULTY_SHARE = 0.05  # of the frames; a fault in fewer, such as the first, is no problem of set-up


class Options(DriveSettings):
    """Say what was found in a bag or on live topics, what was assumed, and what to set. Without
    either, check this installation. It ends non-zero if there is a problem.

    Example: risk-tube doctor my_drive.mcap --config my_vehicle.yaml
    """

    IGNORED = "objects_topic", "publish_all", "hold", "online", "phantoms", "containment"
    input: Annotated[Path | None, POSITIONAL] = None
    """Anything that `risk-tube run` takes."""
    live: bool = False
    """Listen to the running ROS 2 system instead."""
    seconds: float = Field(10.0, gt=0, le=3600)
    """How much of the input to try."""


def main(options: Options) -> None:
    if options.live and options.input:
        raise InputError("give an input or --live, not both")
    if options.live:
        from risk_tube_ros.ros.recorder import record

        with TemporaryDirectory() as folder:
            notes = record(bag := Path(folder, "live"), options, options.seconds)
            left_out = (Finding(Verdict.ASSUMED, "input", note) for note in notes)
            report([*_examined(bag, options, inf), *left_out])  # it ran on for the slow topics
    elif options.input:
        report(list(_examined(options.input, options, options.seconds)))
    else:
        check_installation(options)


def report(findings: list[Finding]) -> None:
    for each in sorted(findings, key=lambda each: list(Verdict).index(each.verdict)):
        print(f"{each.verdict.value:8} {each}")
    if problems := [each.subject for each in findings if each.verdict is Verdict.PROBLEM]:
        raise InputError(f"see the problems above: {', '.join(dict.fromkeys(problems))}")


def _examined(path: Path, options: Options, seconds: float) -> Iterator[Finding]:
    from risk_tube_ros.drives.sources import open_drive, with_detections
    from risk_tube_ros.drives.summary import Summary
    from risk_tube_ros.tubes.pipeline import Pipeline

    pipeline = Pipeline(options)
    drive = with_detections(open_drive(path, options, bool(pipeline.model.encoder)), options)
    summary, start = Summary(drive, pipeline), None
    for frame in drive.frames():
        start = frame.stamp if start is None else start
        if abs(frame.stamp - start) > seconds:
            break
        summary.add(frame, pipeline.process(frame))

    if drive.topics:
        own = ["detector:=false"] * ("detections" in drive.topics)
        pairs = (f"{r}:={topic}" for r, topic in drive.topics.items() if r not in NOT_REMAPPED)
        command = " ".join(map(quote, [*own, *pairs]))
        yield Finding(
            Verdict.FOUND, "topics", f"ros2 launch risk_tube_ros risk_tube.launch.py {command}"
        )
    yield from summary.findings()
    if "detections" in drive.topics and not drive.topics.keys() & {"image", "report"}:
        yield Finding(
            Verdict.ASSUMED, "images", "there are none, so a covered camera is not noticed"
        )
    for name, unit in {"camera_to_bumper": "m", "vehicle_width": "m", "braking": "m/s^2"}.items():
        if name not in options.model_fields_set:
            yield Finding(Verdict.ASSUMED, name, f"{getattr(options, name):g} {unit}: set your own")
    total = summary.statuses.total()
    yield Finding(Verdict.FOUND if total else Verdict.PROBLEM, "frames", summary.counts or "none")
    for text, count in summary.faults.most_common(5):
        verdict = Verdict.PROBLEM if count > FAULTY_SHARE * total else Verdict.FOUND
        yield Finding(verdict, "status", f"in {count} frames, {text}")
