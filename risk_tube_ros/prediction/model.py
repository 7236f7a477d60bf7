"""Risk models: the interface, and the ONNX network in a model folder."""

from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from risk_tube_ros.geometry.risk import STEPS
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.features import FIRST_RELEASE, FeatureNames
from risk_tube_ros.prediction.window import Window
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import PACKAGE, Stored, digest
from risk_tube_ros.support.sessions import Session, placed

SHIPPED = PACKAGE / "models"
MANIFEST, NETWORK, WEIGHTS = "model.json", "network.onnx", "weights.safetensors"
ENCODER, CALIBRATION, CARD = "encoder.onnx", "calibration.json", "README.md"
USUAL_OBJECTS = 20  # that `auto` times a network with
Variant = Literal["kinematic", "visual"]


class Manifest(Stored):
    FORMAT = 2

    variant: Variant
    hashes: dict[str, str]  # of each ONNX file
    features: FeatureNames = FIRST_RELEASE


@dataclass(frozen=True)
class Prediction(Rows):
    logits: Array  # (N, STEPS)
    categories: Array  # (N,) Category
    regions: Array  # (N, STEPS, 4) correction along and across the line of sight, and spreads
    approach: Array  # (N, 4) correction of the gap and of the closing speed, and their spreads


NOTHING = Prediction(
    np.zeros((0, STEPS)), np.zeros(0, int), np.zeros((0, STEPS, 4)), np.zeros((0, 4))
)


class RiskModel(Protocol):
    folder: Path  # holds its calibration
    hash: str  # by which a calibration names it
    encoder: Encoder | None  # if it needs images

    def predict(self, window: Window) -> Prediction:
        """One row for each track of the window's newest scene."""


def model_folder(name: str) -> Path:
    for folder in (SHIPPED / name, Path(name).expanduser(), SHIPPED / name.lower()):
        if (folder / MANIFEST).is_file():
            return folder
    shipped = ", ".join(sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}")))
    raise InputError(
        f"there is no model {name!r}: name a folder with a {MANIFEST}, or one of: {shipped}"
    )


class Model:
    def __init__(self, name: str, provider: str = "cpu") -> None:
        self.folder = model_folder(name)
        self.manifest = Manifest.load(self.folder / MANIFEST)
        if unknown := self.manifest.features.unknown:
            raise InputError(f"{self.folder} takes the feature {unknown[0]}: upgrade risk_tube_ros")
        self._network = _network(self._verified(NETWORK), provider)
        visual = self.manifest.variant == "visual"
        self.encoder = Encoder(self._verified(ENCODER), provider) if visual else None
        self.hash = self.manifest.hashes[NETWORK]

    @property
    def provider(self) -> str:
        return self._network.provider

    def predict(self, window: Window) -> Prediction:
        if not len(window.now.tracks):  # ONNX Runtime aborts on an LSTM without rows
            return NOTHING
        self._network.run(window.inputs(self.manifest.features, bool(self.encoder)))
        outputs = [self._network.output(index) for index in range(len(fields(Prediction)))]
        if not all(np.isfinite(output).all() for output in outputs):
            raise FloatingPointError("the network's output is not finite")
        logits, categories, regions, approach = (output.astype(float) for output in outputs)
        return Prediction(logits, categories.argmax(1), regions, approach)

    def _verified(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_file() or digest(path) != self.manifest.hashes.get(name):
            raise InputError(f"{path} is missing or damaged: restore it, or train the model again")
        return path


def _network(path: Path, provider: str) -> Session:
    on_cpu = Session(path)
    feeds = {
        each.name: np.ones([n if isinstance(n, int) else USUAL_OBJECTS for n in each.shape], "f4")
        for each in on_cpu.onnx.get_inputs()
    }
    # TF32 would move the scores, and TensorRT build an engine for each number of objects.
    return placed(provider, on_cpu, partial(Session, path, "cuda", cuda={"use_tf32": 0}), feeds)
