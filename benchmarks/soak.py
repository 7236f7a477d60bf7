"""A long stream with faults mixed in, through the topics of a real risk_tube_node.

python -m benchmarks.soak [FRAMES]
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.tables import print_table
from risk_tube_msgs.msg import RiskTubeArray
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego, outlines
from risk_tube_ros.geometry.road_users import USUAL_SIZE
from risk_tube_ros.health.status import Reason, Status
from risk_tube_ros.ros.player import player
from risk_tube_ros.ros.wiring import isolate, node_process
from risk_tube_ros.sensing.compose import Message, messages_of, report, serialised
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.frame import NANO, Detections, Frame, ImageFault, ImageReport

CAMERA, SPEED, LEAD = Camera.from_fov(1280, 720, 80), 8.0, 12.0
KINDS, LABELS = [3, 3, 3, 0], ["car", "car", "truck", "person"]
FAULTS = [
    *("box", "score", "junk", "missing box", "class index", "no class"),
    *("odometry", "silent odometry", "jump", "camera", "resolution"),
    *("repeat", "late", "loop", "pause"),
]
# Faults that last an EPISODE, and the frames that the monitors may take to find each.
LASTING = {
    "frozen boxes": 8, "old boxes": 0, "twist in mph": 15,
    "boxes as shares": 0, "covered camera": 0, "unknown classes": np.inf,
}  # fmt: skip
EPISODE, OLD = 25, 8 * NANO // 10  # frames, and ns
BAD = [np.nan, np.inf, -np.inf, 1e300]
PERIOD = NANO // 10
JUMPS = {"repeat": 0, "loop": -20 * NANO, "pause": 20 * NANO}
COLUMNS = {
    "faults": "With a fault",
    **{each.name.lower(): f"`{each.name}`" for each in Status},
    "dropped as late": "Dropped as late",
    "unanswered": "Unanswered",
    "false ok": "False `OK`",
    "MB after warm-up": "MB after warm-up",
    "MB at the end": "MB at the end",
}


class Case(NamedTuple):
    stamp: int
    messages: list[Message]
    fault: str | None
    blind: bool  # input is lacking, so the status must not be OK

    def false_ok(self, status: Status, positions: Iterable[complex]) -> bool:
        """`positions` are those of the real tubes that start now."""
        followed = any(abs(position - LEAD) < LEAD / 2 for position in positions)
        return status is Status.OK and (self.blind or not followed)


def resident_megabytes(pid: int) -> int:
    return round(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6)


def boxes_at(metres: float) -> Detections:
    """The first is a car that is followed closely, and so is always a risk. The others pass by."""
    passing = 8 + (np.array([10, 30, 45]) - metres) % 50 + [4j, -3.4j, -3j]
    centres, sizes = np.array([LEAD + 2 * np.sin(metres / 40), *passing]), USUAL_SIZE[KINDS]
    footprints = outlines(centres, np.zeros(4), sizes[:, 0], sizes[:, 1])
    boxes = CAMERA.to_pixels(CAMERA.cuboid_boxes(footprints, sizes[:, 2]))
    return Detections.of(boxes, [0.9] * 4, LABELS)


def spoiled(rng: Generator, frame: Frame, fault: str | None) -> Frame:
    found = frame.detections
    match fault:
        case "box":
            found.boxes[rng.integers(4), rng.integers(4)] = rng.choice(BAD[:3])
        case "score":
            found.scores[0] = rng.choice(BAD)
        case "class index" | "no class":
            found.labels[0] = "2" if fault == "class index" else ""
        case "missing box":
            return replace(frame, detections=found[1:])
        case "junk":
            junk = Detections.of(rng.normal(400, 600, (30, 4)), rng.random(30), ["x"] * 30)
            return replace(frame, detections=Detections.join([found, junk]))
        case "odometry" if frame.ego:
            field = rng.choice(["position", "speed", "yaw_rate"])
            return replace(frame, ego=replace(frame.ego, **{field: rng.choice(BAD)}))
        case "camera":
            return replace(frame, camera=replace(CAMERA, fx=rng.choice([*BAD, 0, -1])))
        case "resolution":
            halved = replace(found, boxes=found.boxes / 2)
            return replace(frame, camera=CAMERA.resized(640, 360), detections=halved)
        case "twist in mph" if frame.ego:
            return replace(frame, ego=replace(frame.ego, speed=2.24 * SPEED))
        case "boxes as shares":
            found.boxes[:] /= CAMERA.bounds[[2, 3, 2, 3]]
        case "unknown classes":
            found.labels[:] = "200"
        case "late":
            return replace(frame, stamp_ns=frame.stamp_ns - NANO // 4)
    return frame


def faults(rng: Generator, share: float) -> Iterator[tuple[str | None, int]]:
    """Each frame's fault, and for how many frames it has lasted."""
    for lasting in cycle(LASTING):
        for _ in range(round(15 / share) if share else 10**9):
            yield FAULTS[rng.integers(len(FAULTS))] if rng.random() < share else None, 0
        yield from zip(repeat(lasting), range(EPISODE))


def messages_for(frame: Frame, fault: str | None) -> Iterator[Message]:
    seen = ImageReport(ImageFault.COVERED if fault == "covered camera" else ImageFault.NONE)
    yield serialised("detections/report", report(frame.stamp_ns, seen))
    if fault == "old boxes" and frame.ego:
        ego = replace(frame.ego, position=frame.ego.position + SPEED * OLD / NANO)
        yield from messages_of(Frame(frame.stamp_ns + OLD, None, None, ego))
        frame = replace(frame, ego=None)
    yield from messages_of(frame)


def cases(count: int, share: float = 0.05, start: int = 1000) -> Iterator[Case]:
    """Frames at 10 Hz from the second `start`. `share` have a brief fault, between lasting ones."""
    rng, stamp = np.random.default_rng(0), start * NANO
    origin, silent, restarted, seen_at = 0j, 0, 0, 0.0
    for index, (fault, lasted) in enumerate(islice(faults(rng, share), count)):
        if fault == "missing box" and index < restarted + 3:  # nothing could know of it yet
            fault = None
        if fault in ("loop", "pause", "boxes as shares"):
            restarted = index
        stamp += JUMPS.get(fault, PERIOD) if stamp > 100 * NANO else PERIOD
        origin += rng.normal(0, 50) * (fault == "jump")
        silent = 15 if fault == "silent odometry" else (silent - 1) * (fault not in LASTING)
        metres = SPEED * stamp / NANO
        seen_at = seen_at if fault == "frozen boxes" else metres
        ego = Ego(origin + metres, 0, SPEED) if silent <= 0 else None
        frame = spoiled(rng, Frame(stamp, CAMERA, boxes_at(seen_at), ego), fault)
        with np.errstate(all="ignore"):
            messages = list(messages_for(frame, fault))
        blind = fault in ("box", "camera") or 0 < silent < 6 or lasted >= LASTING.get(fault, np.inf)
        yield Case(frame.stamp_ns, messages, fault, blind)
        stamp += OLD * (fault == "old boxes" and lasted == EPISODE - 1)  # they have caught up


def soak(count: int, share: float = 0.05) -> Counter[str]:
    counts, inbox = Counter[str](), list[Any]()

    def answer_to(case: Case) -> Any:
        stale = Reason.STUCK_STAMPS | Reason.CAMERA_COVERED  # which carry the node's own time
        own = (m for m in inbox if stamp_of(m) == case.stamp or m.reasons & stale)
        return next(own, None)

    with player({}, "base_link") as node, node_process("risk_tube_node", {}, {}) as process:
        node.create_subscription(RiskTubeArray, "/risk_tubes", inbox.append, 10)
        for case in cases(300, share=0, start=500):  # until every topic is connected
            for message in case.messages:
                node.send(message)
            if node.wait(0.2, lambda: any(each.status == Status.OK for each in inbox)):
                break

        for index, case in enumerate(cases(count, share)):
            inbox.clear()
            for message in case.messages:
                node.send(message)
            node.wait(0.1 if case.fault == "late" else 5, lambda case=case: answer_to(case))
            counts["faults"] += case.fault is not None
            if tubes := answer_to(case):
                now = (t.position for t in tubes.tubes if t.states[0] and not t.phantom)
                status, positions = Status(tubes.status), [complex(p.x, p.y) for p in now]
                counts[status.name.lower()] += 1
                if case.false_ok(status, positions):
                    counts["false ok"] += 1
                    print(f"frame {index}: a false OK with {case.fault}", file=sys.stderr)
            else:
                counts["dropped as late" if case.fault == "late" else "unanswered"] += 1
            if process.poll() is not None:
                raise SystemExit(f"the node ended at frame {index}")
            if index == count // 10:
                counts["MB after warm-up"] = resident_megabytes(process.pid)
        counts["MB at the end"] = resident_megabytes(process.pid)
    return counts


def main() -> None:
    frames = int(sys.argv[1]) if sys.argv[1:] else 200_000
    isolate()
    counts = soak(frames)
    row = [f"{each:,}" for each in (frames, *(counts[name] for name in COLUMNS))]
    print_table(["Frames", *COLUMNS.values()], [row])


if __name__ == "__main__":
    main()
