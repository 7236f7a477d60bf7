"""A long stream with faults mixed in, through the messages, the assembler and the pipeline.

python -m benchmarks.soak [FRAMES]
"""

import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from risk_tube_ros.core.camera import Camera, outlines
from risk_tube_ros.core.frames import NANO, Detections, Ego
from risk_tube_ros.core.status import Status
from risk_tube_ros.messages import compose
from risk_tube_ros.messages.assembler import Assembler
from risk_tube_ros.messages.convert import detections_of
from risk_tube_ros.scene.bodies import USUAL_SIZE
from risk_tube_ros.tubes.pipeline import Pipeline

CAMERA, SPEED = Camera.from_fov(1280, 720, 80), 8.0
KINDS, LABELS = [3, 3, 3, 0], ["car", "car", "truck", "person"]
FAULTS = [
    "box",
    "score",
    "junk",
    "odometry",
    "silent odometry",
    "jump",
    "camera",
    "repeat",
    "late",
    "loop",
    "pause",
]
BAD = [np.nan, np.inf, -np.inf, 1e300]


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def boxes_at(metres: float) -> Detections:
    """The first is a car that is followed closely, and so is always a risk. The others pass by."""
    centres = np.array(
        [
            12 + 2 * np.sin(metres / 40),
            *(8 + (np.array([10, 30, 45]) - metres) % 50 + [4j, -3.4j, -3j]),
        ]
    )
    sizes = USUAL_SIZE[KINDS]
    rays = CAMERA.cuboid_boxes(
        outlines(centres, np.zeros(4), sizes[:, 0], sizes[:, 1]), sizes[:, 2]
    )
    return Detections.of(CAMERA.to_pixels(rays), [0.9] * 4, LABELS)


def soak(frames: int) -> Counter[str]:
    rng, pipeline, counts = np.random.default_rng(0), Pipeline(), Counter[str]()
    assembler, stamp, origin, silent = Assembler(pipeline.settings), 1000 * NANO, 0j, 0
    for index in range(frames):
        fault = FAULTS[rng.integers(len(FAULTS))] if rng.random() < 0.05 else None
        steps = {
            "repeat": 0,
            "loop": -30 * NANO if stamp > 100 * NANO else NANO // 10,
            "pause": 20 * NANO,
        }
        stamp += steps.get(fault, NANO // 10)
        origin += rng.normal(0, 50) * (fault == "jump")
        silent = 15 if fault == "silent odometry" else silent - 1
        metres, sent = SPEED * stamp / NANO, stamp - NANO // 4 * (fault == "late")
        ego, camera, found = Ego(origin + metres, 0, SPEED), CAMERA, boxes_at(metres)
        if fault == "box":
            found.boxes[rng.integers(4), rng.integers(4)] = rng.choice(BAD[:3])
        elif fault == "score":
            found.scores[0] = rng.choice(BAD)
        elif fault == "junk":
            found = Detections.join(
                [found, Detections.of(rng.normal(400, 600, (30, 4)), rng.random(30), ["x"] * 30)]
            )
        elif fault == "odometry":
            ego = replace(ego, **{rng.choice(["position", "speed", "yaw_rate"]): rng.choice(BAD)})
        elif fault == "camera":
            camera = replace(CAMERA, fx=rng.choice(BAD))

        with np.errstate(all="ignore"):
            assembler.add_camera_info(compose.camera_info(sent, camera))
            if silent <= 0:
                assembler.odometry.add(compose.odometry(sent, ego, "base_link"))
            message = compose.detections(sent, found)
        result = pipeline.process(assembler.frame(sent, detections_of(message)))
        counts["faults"] += fault is not None
        if result:
            json.dumps(result.record(), allow_nan=False)
            counts[result.status.name.lower()] += 1
            if result.status is Status.OK:
                lead = (result.tubes.states[:, 0] > 0) & (np.abs(result.tubes.position - 12) < 6)
                counts["false ok"] += bool(
                    not lead.any() or fault in ("box", "camera") or 0 < silent < 9
                )
        if index == frames // 10:
            counts["MB after warm-up"] = round(resident_megabytes())
    counts["MB at the end"] = round(resident_megabytes())
    return counts


if __name__ == "__main__":
    print(dict(soak(int(sys.argv[1]) if sys.argv[1:] else 200_000)))
