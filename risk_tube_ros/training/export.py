"""Torch modules as ONNX files."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from risk_tube_ros.core.risk import STEPS
from risk_tube_ros.scene.observation import EGO_FEATURES, OBJECT_FEATURES, STEP_FEATURES
from risk_tube_ros.scene.window import AGES
from risk_tube_ros.training.network import RiskNetwork

OPSET = 17
OUTPUTS = ["logits", "categories", "regions", "approach"]


def export(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    axes: Mapping[str, Mapping[int, str]],
    path: Path,
) -> None:
    """Trace `module`. `axes` names the dimensions that may vary."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.cpu().eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,  # the tracer takes seconds, and writes no local paths into the file
        )


class _OneWindow(nn.Module):
    def __init__(self, network: RiskNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, objects: Tensor, ego: Tensor, steps: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(objects, ego, steps)[: len(OUTPUTS)])


def export_network(network: RiskNetwork, path: Path) -> None:
    inputs = {
        "objects": torch.ones(2, len(AGES), OBJECT_FEATURES),
        "ego": torch.ones(1, len(AGES), EGO_FEATURES),
        "steps": torch.ones(2, STEPS, STEP_FEATURES),
    }
    axes = {name: {0: "objects"} for name in ["objects", "steps", *OUTPUTS]}
    export(_OneWindow(network), inputs, OUTPUTS, axes, path)
