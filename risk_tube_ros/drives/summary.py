"""What became of a drive's frames, for the last line of `run`, `events` and `doctor`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from risk_tube_ros.drives.drive import Drive
from risk_tube_ros.ego.motion import Source
from risk_tube_ros.ego.visual_odometry import grey_of
from risk_tube_ros.health.status import Reason, Status
from risk_tube_ros.sensing.findings import Finding, Verdict, plan_findings
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.processes import read_ahead
from risk_tube_ros.tubes.pipeline import Pipeline
from risk_tube_ros.tubes.result import Result

KEPT_FAULTS = 100  # distinct ones


class Summary:
    def __init__(self, drive: Drive, pipeline: Pipeline) -> None:
        self._drive, self._pipeline = drive, pipeline
        self.statuses, self.faults, self._plans = Counter[Status](), Counter[str](), Counter[str]()
        self.failures = self._late = 0
        self._default_height, self._sources = False, Counter[str]()

    def frames_ahead(self, stack: ExitStack) -> Iterator[Frame]:
        """The drive's frames from another process, with what that noted, and no images."""
        drive = self._drive

        def items() -> Iterator[Frame | tuple[set[str], list[Finding]]]:
            yield from (replace(frame, image=None, grey=grey_of(frame)) for frame in drive.frames())
            yield drive.notes, drive.findings

        def frames(received: Iterator[Frame | tuple[set[str], list[Finding]]]) -> Iterator[Frame]:
            for item in received:
                if isinstance(item, Frame):
                    yield item
                else:
                    self._drive = replace(drive, notes=item[0], findings=item[1])

        return frames(stack.enter_context(read_ahead(items())))

    def add(self, frame: Frame, result: Result | None) -> None:
        if result is None:
            self._late += 1
            return
        self.statuses[result.status] += 1
        self._plans[result.plan] += 1
        if result.reasons and (
            len(self.faults) < KEPT_FAULTS or result.status_reason in self.faults
        ):
            self.faults[result.status_reason] += 1
        self.failures += bool(result.reasons & Reason.FAILURE)
        self._sources[result.ego_source] += 1
        if frame.camera and result.mounting:
            unchanged = result.mounting.above_ground == frame.camera.above_ground
            self._default_height = unchanged and "above_ground" in frame.camera.guessed

    @property
    def counts(self) -> str:
        return ", ".join(f"{n} {status.name.lower()}" for status, n in self.statuses.most_common())

    @property
    def commonest_fault(self) -> str:
        return self.faults.most_common(1)[0][0] if self.faults else ""

    def check_usable(self, name: object) -> None:
        """Raises InputError unless some frame was usable."""
        if self.statuses.keys() <= {Status.STALE}:
            why = self.commonest_fault or "it has none, or none between --start and --end"
            raise InputError(f"{name} has no usable frame: {why}")

    def check_processed(self) -> None:
        if self.failures:
            raise InputError(
                f"{self.failures} frames could not be processed: report the error above"
            )

    def findings(self) -> Iterator[Finding]:
        yield from self._drive.findings
        if self._default_height and not self._drive.findings:
            yield Finding(Verdict.ASSUMED, "mounting", "1.6 m high: set camera_height")
        if seen := self._sources[Source.VIDEO.value]:
            text = f"from video in {seen} of {self._sources.total()} frames"
            yield Finding(Verdict.ESTIMATED, "ego motion", text)
        yield from self._pipeline.mounting.findings()
        yield from plan_findings(self._plans)
        late = [f"{self._late} frames came out of order, and were dropped"] * bool(self._late)
        yield from (
            Finding(Verdict.ASSUMED, "input", n) for n in [*sorted(self._drive.notes), *late]
        )

    def __str__(self) -> str:
        fault = f" ({self.commonest_fault})" * bool(self.faults)
        doubts = [each for each in self.findings() if each.verdict is not Verdict.FOUND]
        return " | ".join([f"Frames: {self.counts}{fault}", *map(str, doubts)])
