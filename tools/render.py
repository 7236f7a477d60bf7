"""Render drives with MetaDrive, as bags with images, camera info, odometry and ground truth.

    python3.11 -m venv /tmp/metadrive
    /tmp/metadrive/bin/pip install -r tools/renderer/requirements.txt
    python -m tools.render /tmp/metadrive/bin/python sample samples/street.mcap
    python -m tools.render /tmp/metadrive/bin/python 200 rendered/

Needs xvfb-run.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import degrees
from pathlib import Path

import numpy as np

from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.drives.sources import split_of
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.risk import STEP
from risk_tube_ros.geometry.road_users import LABELS
from risk_tube_ros.ros.wiring import ROLE_NAME, bridge_topics
from risk_tube_ros.sensing.compose import Message, messages_of, objects, serialised
from risk_tube_ros.sensing.frame import NANO, Frame
from risk_tube_ros.simulation.generate import WATCHED, random_scenario
from risk_tube_ros.simulation.roads import Place
from risk_tube_ros.simulation.sample import sample_scenario
from risk_tube_ros.simulation.sensor import Sensor
from risk_tube_ros.simulation.world import Scenario, World
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.support.files import replacing
from risk_tube_ros.support.pictures import read_picture
from risk_tube_ros.support.processes import progress

CAMERA = Camera.from_fov(768, 320, 80)
TOPICS = {**bridge_topics(), "detections": "/detections"}
START = 1000 * NANO
RENDERED_SEED = 7  # apart from the seeds that `risk-tube generate` is run with


class Renderer:
    def __init__(self, process: "subprocess.Popen[str]", scratch: Path) -> None:
        self._process, self._picture = process, scratch / "frame.bmp"

    def stage(self, scenario: Scenario, seed: int) -> None:
        roads = scenario.roads
        lines = [
            roads.street.points[::2],
            *(side.at(np.arange(0.0, 150, 10)) for side in roads.side_streets),
        ]
        lens = {
            "fov": degrees(CAMERA.fov),
            "height": CAMERA.above_ground,
            "pitch": degrees(CAMERA.pitch),
        }
        self._send(
            seed=seed,
            camera={"size": [CAMERA.width, CAMERA.height], **lens},
            streets=[columns(line.real, line.imag).tolist() for line in lines],
            lane=roads.lane,
            houses=roads.place not in (Place.COUNTRY, Place.MOTORWAY),
            actors=list(
                zip(LABELS[scenario.actors.kinds], scenario.actors.sizes.tolist(), strict=True)
            ),
        )

    def look(self, world: World) -> Array:
        ego, actors = world.ego, world.scenario.actors
        centres = actors.centres[:, world.tick]
        poses = columns(centres.real, centres.imag, actors.yaws[:, world.tick]).tolist()
        self._send(
            ego=[ego.position.real, ego.position.imag, ego.yaw],
            poses=poses,
            path=str(self._picture),
        )
        if not any(line.strip() == "rendered" for line in self._process.stdout or ()):
            raise SystemExit("the renderer has ended: see its error above")
        return read_picture(self._picture)

    def _send(self, **request: object) -> None:
        print(json.dumps(request), file=self._process.stdin, flush=True)


@contextmanager
def renderer(python: str, supersampling: int = 1) -> Iterator[Renderer]:
    command = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 1920x1080x24",
        python,
        str(Path(__file__).parent / "renderer/serve.py"),
        str(supersampling),
    ]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process,
    ):
        yield Renderer(process, Path(scratch))


def drive(world: World, camera: Renderer, sensor: Sensor | None) -> Iterator[tuple[int, Message]]:
    """Odometry and truth at every tick. The sample has every image; a drive to learn from has one
    in each step, with the simulated detector's boxes, for as long as it can be labelled."""
    sightings = world.scenario.sightings()
    while not world.over:
        stamp = START + round(world.time * NANO)
        frame = Frame(stamp, CAMERA, None, world.ego, frame_id=ROLE_NAME)
        if not sensor or (world.tick % round(STEP / world.dt) == 0 and world.time < WATCHED):
            image = camera.look(world)
            frame = replace(
                frame, image=image.view, detections=sensor.look()[0].detections if sensor else None
            )
        truth = objects(stamp, sightings.between(world.time, world.time + world.dt))
        for message in [serialised("objects", truth), *messages_of(frame, jpeg_quality=72)]:
            yield stamp, message
        world.step(world.drivers_speed())


def render(camera: Renderer, scenario: Scenario, seed: int, path: Path, boxes: bool) -> None:
    camera.stage(scenario, seed)
    world = World(scenario)
    sensor = Sensor(np.random.default_rng(seed), world, CAMERA).levelled() if boxes else None
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        write_bag(file.with_suffix(""), drive(world, camera, sensor), TOPICS)
        next(file.with_suffix("").glob("*.mcap")).rename(file)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("python", help="the interpreter of MetaDrive's environment")
    parser.add_argument("what", help="`sample`, or how many generated scenarios")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    with renderer(options.python, 2 if options.what == "sample" else 1) as camera:
        if options.what == "sample":
            render(camera, sample_scenario(), 3, options.output, boxes=False)
            return
        for index in progress(range(int(options.what)), "rendering", int(options.what), "drives"):
            if not (path := options.output / split_of(index) / f"{index:04}.mcap").exists():
                scenario = random_scenario(np.random.default_rng([RENDERED_SEED, index]), 0.1)
                render(camera, scenario, index, path, boxes=True)


if __name__ == "__main__":
    main()
