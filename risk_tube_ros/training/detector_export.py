"""A detector from transformers as one ONNX file, with its pre- and post-processing inside."""

import json
import logging
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers
from onnxruntime import quantization
from torch import Tensor, nn

from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.errors import InputError
from risk_tube_ros.training.export import export

TRACED_SIZE = (384, 640)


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

        # DETR scores "no object" as a last class; its successors score each class on its own.
        classes = self.model.config.num_labels
        exclusive = self.model.config.model_type in ("detr", "yolos", "table-transformer")
        scores = found.logits.softmax(-1)[..., :classes] if exclusive else found.logits.sigmoid()
        score, label = scores.max(-1, keepdim=True)
        size = torch._shape_as_tensor(image)[[2, 1]].float()
        centre, half = found.pred_boxes[..., :2] * size, found.pred_boxes[..., 2:] * size / 2
        return torch.cat([centre - half, centre + half, score, label.float()], -1), *maps


def export_detector(
    name: str, path: Path, pixels: int, calibration_images: Sequence[Array]
) -> Iterator[str]:
    """Yields each of three stages when it is done. `calibration_images` make the file int8."""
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
    packaged, image = (
        Packaged(model.eval(), processor),
        torch.zeros(1, *TRACED_SIZE, 3, dtype=torch.uint8),
    )
    with torch.no_grad():
        outputs = ["detections", "features"][: len(packaged(image))]
    # Models that are trained at one size bake it into their position encodings.
    own = dict(processor.size)
    fixed = (
        (own["height"], own["width"])
        if own.get("height")
        else TRACED_SIZE
        if model.config.model_type != "detr"
        else None
    )
    axes = (
        {} if fixed else {"image": {1: "height", 2: "width"}, "features": {2: "rows", 3: "columns"}}
    )

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "detector.onnx"
        export(
            packaged, {"image": image.new_zeros(1, *(fixed or TRACED_SIZE), 3)}, outputs, axes, file
        )
        yield "traced"
        if calibration_images and not fixed:
            _quantise(file, calibration_images)
        graph = onnx.load(file)
    names = [
        model.config.id2label.get(index, "unknown") for index in range(model.config.num_labels)
    ]
    min_score = 0.7 if model.config.model_type in ("detr", "yolos") else 0.4
    metadata = {
        "source": name,
        "names": json.dumps(names),
        "pixels": str(pixels),
        "min_score": str(min_score),
    }
    onnx.helper.set_model_props(graph, metadata)
    onnx.save(graph, path)
    yield "saved"


def _fold_frozen_batch_norms(model: nn.Module) -> None:
    """Left as they are, they would stand between the quantised convolutions as floats."""
    for parent in list(model.modules()):
        children = list(parent.named_children())
        for (_, convolution), (name, norm) in pairwise(children):
            if isinstance(convolution, nn.Conv2d) and "FrozenBatchNorm" in type(norm).__name__:
                frozen: Any = norm
                convolution.weight, convolution.bias = nn.utils.fuse_conv_bn_weights(
                    convolution.weight,
                    convolution.bias,
                    frozen.running_mean,
                    frozen.running_var,
                    1e-5,
                    frozen.weight,
                    frozen.bias,
                )
                setattr(parent, name, nn.Identity())


class _Images(quantization.CalibrationDataReader):
    def __init__(self, images: Sequence[Array]) -> None:
        self._feeds: Iterator[dict[str, Array]] = ({"image": image[None]} for image in images)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def _quantise(file: Path, images: Sequence[Array]) -> None:
    """The backbone with ranges from the images; the transformer with ranges at run time."""
    logging.getLogger().setLevel(logging.ERROR)
    nodes = onnx.load(file).graph.node
    backbone = [
        n.name
        for n in nodes
        if "/backbone/" in n.name and n.op_type in ("Conv", "Relu", "Add", "MaxPool")
    ]
    feed_forward = [n.name for n in nodes if "/mlp/" in n.name and n.op_type == "MatMul"]
    # Seven-bit weights cannot overflow on processors without VNNI.
    weights = {
        "per_channel": True,
        "reduce_range": True,
        "weight_type": quantization.QuantType.QInt8,
    }
    quantization.quantize_static(
        file,
        file,
        _Images(images),
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_quantize=backbone,
        **weights,
    )
    quantization.quantize_dynamic(
        file, file, op_types_to_quantize=["MatMul"], nodes_to_quantize=feed_forward, **weights
    )
