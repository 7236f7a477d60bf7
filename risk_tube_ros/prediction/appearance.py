"""What the `visual` variant sees of one image. It is computed once, and kept with its frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import scaled
from risk_tube_ros.support.sessions import Session, cuda_session, placed

INPUT_SIZE = (448, 160)  # width and height that every image is scaled to
CHANNELS = 256
SCENE_SHAPE = (CHANNELS, 5, 14)
ROI = 2  # cells on each side of a box
LOOK_FEATURES = CHANNELS * ROI * ROI
BATCH = 48  # boxes in one run on a GPU
FILLER = np.array([0, 0, 1, 1], np.float32)


@dataclass(frozen=True)
class Appearance:
    scene: Array  # SCENE_SHAPE; the 2D stages of the I3D backbone
    looks: Array  # (N, LOOK_FEATURES) by RoIAlign, for each track and phantom


class Encoder:
    def __init__(self, path: Path, provider: str = "cpu") -> None:
        image = np.random.default_rng(0).integers(0, 256, (1, *INPUT_SIZE[::-1], 3), np.uint8)
        feeds = {"image": image, "boxes": np.tile(FILLER, (BATCH, 1))}

        def on_gpu() -> Session:
            from risk_tube_ros.support.graphs import Graph

            return cuda_session(Graph(path, feeds).serialised(), feeds)

        self._session = placed(provider, Session(path, threads=0), on_gpu, feeds)
        self.provider = self._session.provider

    def look(self, frame: Frame, boxes: Array) -> Appearance | None:
        """None without an image, or with one that cannot be decoded."""
        try:
            image = frame.upright_image() if frame.image else None
        except InputError:
            image = None
        if image is None:
            return None
        scale = np.tile(np.divide(INPUT_SIZE, image.shape[1::-1]), 2)
        small, count, session = scaled(image, *INPUT_SIZE)[None], len(boxes), self._session
        # RoIAlign cannot take no box, and a GPU takes a fixed number.
        batch = count + 1 if self.provider == "cpu" else BATCH
        padded = np.tile(FILLER, ((count // batch + 1) * batch, 1))
        padded[:count], looks = boxes * scale, []
        for rows in padded.reshape(-1, batch, 4):
            session.run({"image": small, "boxes": rows})
            looks.append(session.output(1))
        return Appearance(session.output(0)[0], np.concatenate(looks)[:count])
