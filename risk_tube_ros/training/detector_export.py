"""A detector from transformers as one ONNX file, with its pre- and post-processing inside."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.quantization import QuantType
from onnxruntime.transformers.onnx_model import OnnxModel
from torch import Tensor, nn

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.training.export import export

TRACED_SIZE = (384, 640)
# These score "no object" as a last class; their successors score each class on its own.
EXCLUSIVE = ("detr", "yolos", "table-transformer")


class Packaged(nn.Module):
    """(1, H, W, 3) BGR bytes in; [1, N, 6] out, and the encoder's feature map if there is one."""

    def __init__(self, model: Any, processor: Any) -> None:
        super().__init__()
        self.model = model
        normalised = getattr(processor, "do_normalize", False)
        mean, spread = (
            (processor.image_mean, processor.image_std) if normalised else ([0.0] * 3, [1.0] * 3)
        )
        self.mean, self.spread = (255 * torch.tensor(each).view(3, 1, 1) for each in (mean, spread))

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        maps: list[Tensor] = []
        projection = getattr(getattr(self.model, "model", None), "input_projection", nn.Identity())
        with projection.register_forward_hook(lambda _, __, output: maps.append(output)):
            pixels = image.permute(0, 3, 1, 2)[:, [2, 1, 0]].float()
            found = self.model(pixel_values=(pixels - self.mean) / self.spread)

        classes = self.model.config.num_labels
        exclusive = self.model.config.model_type in EXCLUSIVE
        scores = found.logits.softmax(-1)[..., :classes] if exclusive else found.logits.sigmoid()
        score, label = scores.max(-1, keepdim=True)
        size = torch._shape_as_tensor(image)[[2, 1]].float()
        centre, half = found.pred_boxes[..., :2] * size, found.pred_boxes[..., 2:] * size / 2
        return torch.cat([centre - half, centre + half, score, label.float()], -1), *maps


def export_detector(
    name: str, path: Path, pixels: int, precision: str, images: Callable[[], Sequence[Array]]
) -> Iterator[str]:
    """Yields each of three stages when it is done. The ranges for int8 come from `images`."""
    transformers.logging.set_verbosity_error()
    try:
        model = transformers.AutoModelForObjectDetection.from_pretrained(
            name, attn_implementation="eager"
        )
        processor = transformers.AutoImageProcessor.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the detector {name!r}: check its name and your connection ({error})"
        ) from None
    yield "loaded"
    _fold_frozen_batch_norms(model)
    packaged, fixed = Packaged(model.eval(), processor), _fixed_size(model, processor)
    image = torch.zeros(1, *(fixed or TRACED_SIZE), 3, dtype=torch.uint8)
    with torch.no_grad():
        outputs = ["detections", "features"][: len(packaged(image))]
    axes = {"image": {1: "height", 2: "width"}, "features": {2: "rows", 3: "columns"}}

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "detector.onnx"
        export(packaged, {"image": image}, outputs, {} if fixed else axes, file)
        yield "traced"
        if precision == "int8" and not fixed:
            _quantise(file, images())
        graph = _halved(onnx.load(file)) if precision == "fp16" else onnx.load(file)

    config = model.config
    names = [config.id2label.get(index, "unknown") for index in range(config.num_labels)]
    min_score = 0.5 if config.model_type in EXCLUSIVE else 0.4
    facts = {"source": name, "names": json.dumps(names), "pixels": pixels, "min_score": min_score}
    onnx.helper.set_model_props(graph, {key: str(value) for key, value in facts.items()})
    onnx.save(graph, path)
    yield "saved"


def _fixed_size(model: Any, processor: Any) -> tuple[int, int] | None:
    """Height and width, for models whose trace bakes them into the position encodings."""
    if (size := dict(processor.size)).get("height"):
        return size["height"], size["width"]
    return None if model.config.model_type == "detr" else TRACED_SIZE


def _fold_frozen_batch_norms(model: nn.Module) -> None:
    """Left as they are, they would stand between the quantised convolutions as floats."""
    for parent in list(model.modules()):
        children: list[tuple[str, Any]] = list(parent.named_children())
        for (_, convolution), (name, norm) in pairwise(children):
            if isinstance(convolution, nn.Conv2d) and "FrozenBatchNorm" in type(norm).__name__:
                statistics = norm.running_mean, norm.running_var
                convolution.weight, convolution.bias = nn.utils.fuse_conv_bn_weights(
                    convolution.weight, convolution.bias, *statistics, 1e-5, norm.weight, norm.bias
                )
                setattr(parent, name, nn.Identity())


def _halved(graph: onnx.ModelProto) -> onnx.ModelProto:
    """The backbone and the layers in FP16. Positions and boxes need more digits, and stay."""
    heavy = "/backbone/model/", "coder/layers."
    kept = [node.name for node in graph.graph.node if not any(x in node.name for x in heavy)]
    model = OnnxModel(graph)
    model.convert_float_to_float16(False, keep_io_types=True, node_block_list=kept)
    model.topological_sort()
    return model.model


class _Images(quantization.CalibrationDataReader):
    def __init__(self, images: Sequence[Array]) -> None:
        self._feeds: Iterator[dict[str, Array]] = ({"image": image[None]} for image in images)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def _quantise(file: Path, images: Sequence[Array]) -> None:
    """The backbone with ranges from the images; the transformer with ranges at run time."""
    logging.getLogger().setLevel(logging.ERROR)
    nodes = onnx.load(file).graph.node
    kinds = "Conv", "Relu", "Add", "MaxPool"
    backbone = [n.name for n in nodes if "/backbone/" in n.name and n.op_type in kinds]
    layers = [n.name for n in nodes if "coder/layers." in n.name and n.op_type == "MatMul"]
    # Seven-bit weights cannot overflow on processors without VNNI.
    weights = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8}
    static = {"activation_type": QuantType.QUInt8, "nodes_to_quantize": backbone}
    quantization.quantize_static(file, file, _Images(images), **static, **weights)
    quantization.quantize_dynamic(
        file, file, op_types_to_quantize=["MatMul"], nodes_to_quantize=layers, **weights
    )
