"""Risk models: the interface, and the ONNX network in a model folder."""

from functools import partial
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from pydantic import Field

from risk_tube_ros.geometry.risk import STEPS, Category
from risk_tube_ros.prediction.appearance import Encoder
from risk_tube_ros.prediction.features import FIRST_RELEASE, FeatureNames
from risk_tube_ros.prediction.prediction import NOTHING, Prediction
from risk_tube_ros.prediction.window import Window, input_shapes
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import PACKAGE, Stored, digest
from risk_tube_ros.support.sessions import Feeds, Session, placed

SHIPPED = PACKAGE / "models"
MANIFEST, NETWORK, WEIGHTS = "model.json", "network.onnx", "weights.safetensors"
ENCODER, CALIBRATION, CARD = "encoder.onnx", "calibration.json", "README.md"
EXTERNAL_DATA = f"{NETWORK}.data"  # where torch's exporter puts the weights by default
USUAL_OBJECTS = 20  # that a network is tried and timed with
OUTPUTS = {  # the shape of each for one object; only the first is needed
    "logits": (STEPS,),
    "categories": (len(Category),),
    "regions": (STEPS, 4),
    "approach": (4,),
    "tube_scores": (STEPS,),
}
WITH_SPREADS = {"regions", "approach"}  # their last two columns are standard deviations
Variant = Literal["kinematic", "visual"]


class Manifest(Stored):
    FORMAT = 2

    variant: Variant = "kinematic"
    hashes: dict[str, str] = Field(default_factory=dict)  # of each ONNX file
    features: FeatureNames = FIRST_RELEASE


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


def shipped_with(network_hash: str) -> Path | None:
    """The shipped model that has this network, also if a later one has replaced it."""
    manifests = sorted(SHIPPED.glob(f"*/{MANIFEST}"))
    return {Manifest.load(each).hashes[NETWORK]: each.parent for each in manifests}.get(
        network_hash
    )


class Model:
    """docs/own-model.md gives the inputs and outputs that its network may have."""

    def __init__(self, name: str, provider: str = "cpu") -> None:
        self.folder = model_folder(name)
        self.manifest = Manifest.load(self.folder / MANIFEST)
        if unknown := self.manifest.features.unknown:
            raise InputError(
                f"{self.folder} takes the feature {unknown[0]}, which is unknown: "
                f"check its spelling in {MANIFEST}, or upgrade risk_tube_ros"
            )
        visual = self.manifest.variant == "visual"
        self.hash = digest(path := self._verified(NETWORK))
        if (weights := self.folder / EXTERNAL_DATA).exists():
            raise InputError(
                f"a calibration would not notice a change of {weights}: delete it, and export "
                "the network as one file, with external_data=False"
            )
        self.encoder = Encoder(self._verified(ENCODER), provider) if visual else None
        on_cpu = Session(path)
        outputs = enumerate(on_cpu.onnx.get_outputs())
        self._outputs = [(each.name, at) for at, each in outputs if each.name in OUTPUTS]
        for count in 1, USUAL_OBJECTS:
            feeds = _tried(on_cpu, input_shapes(self.manifest.features, count, visual), path)
        # TF32 would move the scores, and TensorRT build an engine for each number of objects.
        on_gpu = partial(Session, path, "cuda", cuda={"use_tf32": 0})
        self._network, self._inputs = placed(provider, on_cpu, on_gpu, feeds), tuple(feeds)

    @property
    def provider(self) -> str:
        return self._network.provider

    def predict(self, window: Window) -> Prediction:
        if not len(window.now.tracks):  # ONNX Runtime aborts on an LSTM without rows
            return NOTHING
        inputs = window.inputs(self.manifest.features, bool(self.encoder))
        self._network.run({name: inputs[name] for name in self._inputs})
        outputs = {name: self._network.output(at).astype(float) for name, at in self._outputs}
        for name, output in outputs.items():
            if not np.isfinite(output).all():
                raise InputError(f"the output {name} of {self.folder / NETWORK} is not finite")
            if name in WITH_SPREADS and output[..., 2:].min() <= 0:
                raise InputError(
                    f"{self.folder / NETWORK} must give positive standard deviations in {name}"
                )
        if "categories" in outputs:
            outputs["categories"] = outputs["categories"].argmax(1)
        return Prediction.of(window.now, **outputs)

    def _verified(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_file() or self.manifest.hashes.get(name) not in (None, digest(path)):
            raise InputError(f"{path} is missing or damaged: restore it, or train the model again")
        return path


def _tried(network: Session, shapes: dict[str, tuple[int, ...]], path: Path) -> Feeds:
    """Inputs on which the network has given outputs of the right shapes."""
    taken, count = [each.name for each in network.onnx.get_inputs()], shapes["objects"][0]
    feeds = {name: np.ones(shapes[name], np.float32) for name in taken if name in shapes}
    try:
        network.run(feeds)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        offered = ", ".join(f"{name} {list(shape)}" for name, shape in shapes.items())
        raise InputError(
            f"{path} must take some of {offered} as float32, for any number of objects in place "
            f"of {count}: check it against {MANIFEST} ({error})"
        ) from None
    given = {x.name: network.output(at).shape for at, x in enumerate(network.onnx.get_outputs())}
    for name, shape in OUTPUTS.items():
        if name in {"logits", *given} and given.get(name) != (count, *shape):
            found = ", ".join(f"{key} {list(each)}" for key, each in given.items())
            raise InputError(
                f"{path} must give {name} of the shape {[count, *shape]} when the number of "
                f"objects is {count}, but gives {found}"
            )
    return feeds
