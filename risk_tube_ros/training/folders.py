"""Trains a network on drives, and writes its model folder."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightning
from safetensors.torch import load_file, save

from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.prediction.model import (
    CARD,
    ENCODER,
    MANIFEST,
    NETWORK,
    WEIGHTS,
    Manifest,
    Variant,
)
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import digest, replacing
from risk_tube_ros.training.examples import Examples
from risk_tube_ros.training.export import export_encoder, export_network
from risk_tube_ros.training.fit import LEARNING_RATE, Training, fit
from risk_tube_ros.training.network import RiskNetwork
from risk_tube_ros.training.vision import pretrained_backbone

FINE_TUNING = 0.1  # of the learning rate


def load_network(folder: Path) -> RiskNetwork:
    manifest = Manifest.load(folder / MANIFEST)
    network = RiskNetwork(manifest.features, manifest.variant == "visual")
    _load_weights(network, folder)
    return network.eval()


def train_model(
    output: Path,
    work: Path,
    variant: Variant,
    start: Path | None,
    seed: int,
    examples: Callable[[FeatureNames, Path | None], Examples],
    card: str,
    **trainer: Any,
) -> bool:
    """Work goes into the folder `work`, from which an interrupted run resumes.

    `examples` takes the features and the image encoder's file. True in the process that wrote it.
    """
    lightning.seed_everything(seed, verbose=False)
    features = Manifest.load(start / MANIFEST).features if start else FeatureNames()
    network, encoder = RiskNetwork(features, variant == "visual"), None
    if network.sight:
        backbone, encoder = pretrained_backbone(), work / ENCODER
        network.sight.inflate(backbone)
        if not encoder.exists():
            with replacing(encoder) as scratch:
                export_encoder(backbone, scratch)
    if start:
        _load_weights(network, start)

    if not (cache := work / "examples.npz").exists():
        examples(features, encoder).save(cache)
    data = Examples.load(cache)
    training = Training(network, LEARNING_RATE * (FINE_TUNING if start else 1))
    if not fit(training, data, work / "checkpoints", **trainer).is_global_zero:
        return False

    with replacing(output) as folder:
        folder.mkdir()
        export_network(network, folder / NETWORK)
        (folder / WEIGHTS).write_bytes(save(network.state_dict()))
        if encoder:
            shutil.copy(encoder, folder)
        hashes = {path.name: digest(path) for path in folder.glob("*.onnx")}
        Manifest(variant=variant, hashes=hashes, features=features).save(folder / MANIFEST)
        risky = data.objects.truth.any(1).mean()
        facts = f"| Examples | {len(data.objects):,} objects in {len(data.frames):,} windows, "
        facts += f"{risky:.0%} of them risky |\n"
        (folder / CARD).write_text(card + facts, encoding="utf-8")
    shutil.rmtree(work)
    return True


def _load_weights(network: RiskNetwork, folder: Path) -> None:
    """The two variants share all weights but those of `sight`."""
    try:
        network.load_state_dict(load_file(folder / WEIGHTS), strict=False)
    except Exception as error:  # safetensors' errors share no narrower base with torch's
        raise InputError(
            f"{folder / WEIGHTS} is missing or damaged: restore it ({error})"
        ) from None
