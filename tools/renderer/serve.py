"""Renders with MetaDrive what tools/render.py asks for, one line of JSON at a time.

Runs in MetaDrive's own environment, under xvfb-run. A line with `streets` starts a scene. Any
other places the camera and the actors, and is answered once its picture is in the file `path`.
"""

import json
import sys
from functools import cache

import cv2
import numpy as np
import scenery
from direct.actor.Actor import Actor
from metadrive.component.vehicle.vehicle_type import LVehicle, MVehicle, SVehicle, XLVehicle
from metadrive.engine.asset_loader import AssetLoader
from metadrive.engine.core.engine_core import EngineCore
from metadrive.engine.core.our_pbr import OurPipeline
from metadrive.envs.metadrive_env import MetaDriveEnv
from panda3d.core import AmbientLight, NodePath, loadPrcFileData

FARTHEST = 150.0  # m; the ground truth ends there too


def start_engine(width: int, height: int, supersampling: int) -> EngineCore:
    # On a CPU, MetaDrive hangs unless multisampling, anisotropy and compression are off.
    for setting in (
        "framebuffer-multisample 0",
        "multisamples 0",
        "model-cache-compressed-textures 0",
    ):
        loadPrcFileData("", setting)
    construct = OurPipeline.__init__
    OurPipeline.__init__ = lambda self, **options: construct(self, **{**options, "msaa_samples": 0})
    config = MetaDriveEnv.default_config()
    size = supersampling * width, supersampling * height
    config.update({"image_observation": True, "multi_thread_render": False, "window_size": size})
    config.update({"show_fps": False})
    config.update(
        {"disable_model_compression": True, "vehicle_config": {"image_source": "main_camera"}}
    )
    engine = EngineCore(config)
    engine.world_light.direction_np.node().setShadowCaster(False)
    engine.sky_box.origin.setBin("background", 0)
    engine.terrain.origin.setBin("background", 1)  # the streets are painted over these
    daylight = AmbientLight("daylight")
    daylight.setColor((0.45, 0.45, 0.45, 1))
    engine.render.setLight(engine.render.attachNewNode(daylight))
    return engine


def unit_sized(model: NodePath) -> NodePath:
    """Scaled into the unit cube on the ground, so that an actor's true size is its drawn size."""
    holder, fitted = NodePath("unit"), NodePath("fitted")
    model.reparentTo(fitted)
    low, high = fitted.getTightBounds()
    model.setPos(model.getPos() - ((low.x + high.x) / 2, (low.y + high.y) / 2, low.z))
    fitted.setScale(*(1 / side for side in high - low))
    fitted.reparentTo(holder)
    return holder


@cache
def prototype(engine: EngineCore, kind: type | None) -> NodePath:
    """One of MetaDrive's vehicles on its wheels, pointing along x; or its traffic cone."""
    model = NodePath("model")
    if kind is None:
        engine.loader.loadModel(
            AssetLoader.file_path("models", "traffic_cone", "scene.gltf")
        ).reparentTo(model)
        return unit_sized(model)
    folder, _, offset, _ = kind.path
    body = engine.loader.loadModel(AssetLoader.file_path("models", folder, "vehicle.gltf"))
    body.setPos(offset)
    body.reparentTo(model)
    for y, name in (kind.FRONT_WHEELBASE, "front"), (-kind.REAR_WHEELBASE, "back"):
        for side in 1, -1:
            wheel = engine.loader.loadModel(
                AssetLoader.file_path("models", folder, f"right_tire_{name}.gltf")
            )
            wheel.setScale(side * kind.TIRE_MODEL_CORRECT)
            wheel.setTwoSided(True)
            wheel.setPos(side * kind.LATERAL_TIRE_TO_CENTER, y, kind.TIRE_RADIUS)
            wheel.reparentTo(model)
    model.setH(-90)
    return unit_sized(model)


class Stage:
    def __init__(self, engine: EngineCore, scene: dict) -> None:
        self.engine = engine
        self.camera = scene["camera"]
        rng = np.random.default_rng(scene["seed"])
        engine.worldNP.getChildren().detach()
        engine.pbr_worldNP.node().removeAllChildren()
        scenery.build(engine.worldNP, scene, rng)
        engine.cam.node().getLens().setFov(self.camera["fov"])
        engine.cam.node().getLens().setNear(0.2)
        self.walkers: dict[int, Actor] = {}
        self.nodes = [self._add(index, *each, rng) for index, each in enumerate(scene["actors"])]
        for each in engine.render.findAllTextures():
            each.setAnisotropicDegree(1)

    def _add(self, index: int, label: str, size: list[float], rng: np.random.Generator) -> NodePath:
        node = self.engine.pbr_worldNP.attachNewNode(label)
        if label in ("person", "bicycle", "motorcycle"):  # MetaDrive has no two-wheelers
            walker = self.walkers[index] = Actor(
                AssetLoader.file_path("models", "pedestrian", "scene.gltf")
            )
            walker.setScale(0.01 * size[2] / 1.83)
            walker.setH(90)
            walker.reparentTo(node)
            return node
        cars = [LVehicle, MVehicle, SVehicle]
        kind = (
            None
            if label == "unknown"
            else XLVehicle
            if size[2] > 2
            else cars[rng.integers(len(cars))]
        )
        prototype(self.engine, kind).instanceTo(node)
        node.setScale(*size)
        if kind:
            node.setColorScale(*rng.uniform(0.6, 1, 3), 1)
        return node

    def picture(self, frame: dict) -> np.ndarray:
        x, y, yaw = frame["ego"]
        self.engine.cam.setPosHpr(
            x, y, self.camera["height"], np.degrees(yaw) - 90, -self.camera["pitch"], 0
        )
        self.engine.world_light.step((x, y))
        for index, (node, (at_x, at_y, heading)) in enumerate(
            zip(self.nodes, frame["poses"], strict=True)
        ):
            (node.unstash if np.hypot(at_x - x, at_y - y) < FARTHEST else node.stash)()
            node.setPos(at_x, at_y, 0)
            node.setH(np.degrees(heading))
            if walker := self.walkers.get(index):
                strides = (at_x * np.cos(heading) + at_y * np.sin(heading)) * 22
                walker.pose("Take 001", int(strides) % walker.getNumFrames("Take 001"))
        self.engine.graphicsEngine.renderFrame()
        shot = self.engine.win.getScreenshot()
        pixels = np.frombuffer(shot.getRamImageAs("BGR"), np.uint8).reshape(shot.getYSize(), -1, 3)
        return cv2.resize(pixels[::-1], self.camera["size"], interpolation=cv2.INTER_AREA)


def main() -> None:
    engine = stage = None
    for request in map(json.loads, sys.stdin):
        if "streets" in request:
            engine = engine or start_engine(*request["camera"]["size"], int(sys.argv[1]))
            stage = Stage(engine, request)
        else:
            cv2.imwrite(request["path"], stage.picture(request))
            print("rendered", flush=True)


if __name__ == "__main__":
    main()
