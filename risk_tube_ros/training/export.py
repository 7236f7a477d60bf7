"""Torch modules as ONNX files."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from risk_tube_ros.prediction.appearance import INPUT_SIZE
from risk_tube_ros.prediction.model import OUTPUTS
from risk_tube_ros.prediction.window import input_shapes
from risk_tube_ros.training.network import RiskNetwork
from risk_tube_ros.training.vision import FrameEncoder

OPSET = 17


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

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(*inputs)[: len(OUTPUTS)])


def export_network(network: RiskNetwork, path: Path) -> None:
    shapes = input_shapes(network.features, 2, bool(network.sight))
    inputs = {name: torch.ones(shape) for name, shape in shapes.items()}
    axes = {name: {0: "objects"} for name in [*inputs, *OUTPUTS] if name not in ("ego", "clip")}
    export(_OneWindow(network), inputs, list(OUTPUTS), axes, path)


def export_encoder(backbone: nn.Module, path: Path) -> None:
    inputs = {
        "image": torch.zeros(1, *INPUT_SIZE[::-1], 3, dtype=torch.uint8),
        "boxes": torch.ones(2, 4),
    }
    axes = {"boxes": {0: "objects"}, "looks": {0: "objects"}}
    export(FrameEncoder(backbone), inputs, ["scene", "looks"], axes, path)
