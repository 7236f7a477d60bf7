"""The image side of the `visual` variant: an ImageNet ResNet-18, inflated to I3D at its top.

The stages below that see one frame at a time and stay frozen, so a frame passes them only once.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from risk_tube_ros.prediction.appearance import CHANNELS, LOOK_FEATURES, ROI, SCENE_SHAPE
from risk_tube_ros.prediction.window import AGES

BACKBONE = "resnet18.a1_in1k"
STRIDE = 16
CLIP_FEATURES = 96
BLINDNESS = 0.1  # share of training frames without an image, since live ones can lack theirs


def pretrained_backbone() -> Any:
    import timm

    return timm.create_model(BACKBONE, pretrained=True).eval()


class FrameEncoder(nn.Module):
    """Becomes encoder.onnx; see prediction/appearance.py."""

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        names = "conv1", "bn1", "act1", "maxpool", "layer1", "layer2", "layer3"
        self.stages = nn.Sequential(*(getattr(backbone, name) for name in names))
        self.mean, self.spread = (
            255 * torch.tensor(backbone.pretrained_cfg[key]).view(3, 1, 1)
            for key in ("mean", "std")
        )

    def forward(self, image: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        rgb = image.permute(0, 3, 1, 2)[:, [2, 1, 0]].float()
        features = self.stages((rgb - self.mean) / self.spread)
        rois = torch.cat([torch.zeros_like(boxes[:, :1]), boxes], 1)
        looks = roi_align(features, rois, ROI, 1 / STRIDE, sampling_ratio=2, aligned=True)
        return nn.functional.avg_pool2d(features, 2), looks.flatten(1)


class Sight(nn.Module):
    """Adds appearance to the encoders' nodes. It starts at zero, and so undoes nothing."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inflated = nn.Conv3d(CHANNELS, CLIP_FEATURES, (len(AGES), 3, 3), (1, 2, 2), (0, 1, 1))
        cells = (SCENE_SHAPE[1] + 1) // 2 * (SCENE_SHAPE[2] // 2)
        self.to_ego = nn.Linear(CLIP_FEATURES * cells, width)
        self.to_object = nn.Linear(LOOK_FEATURES, width)
        self.dropout = nn.Dropout(0.5)
        for layer in self.to_ego, self.to_object:
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def inflate(self, backbone: Any) -> None:
        """Repeat the next 2D kernels over time, so that a still clip gives the 2D answer."""
        block = backbone.layer4[0]
        fused = nn.utils.fuse_conv_bn_eval(block.conv1, block.bn1)
        kernels = fused.weight[:CLIP_FEATURES, :, None].repeat(1, 1, len(AGES), 1, 1) / len(AGES)
        self.inflated.load_state_dict({"weight": kernels, "bias": fused.bias[:CLIP_FEATURES]})

    def forward(self, looks: Tensor, clip: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 3, LOOK_FEATURES) and (frames, 3, *SCENE_SHAPE), to additions to objects and ego."""
        if self.training:
            looks, clip = (each * (torch.rand(()) > BLINDNESS) for each in (looks, clip))
        scene = self.inflated(clip.transpose(1, 2)).relu().flatten(1)
        objects, ego = self.to_object(self.dropout(looks)), self.to_ego(self.dropout(scene))
        return objects / LOOK_FEATURES**0.5, ego[:, None] / scene.shape[1] ** 0.5
