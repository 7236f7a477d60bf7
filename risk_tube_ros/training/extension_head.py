"""Trains the extension head: ours with a margin for each side, or the paper's with k_w and k_h."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn

from risk_tube_ros.detection.extension import BOX_FEATURES, SCALE, Extension, Layer
from risk_tube_ros.evaluation.boxes.pairs import BoxPairs
from risk_tube_ros.geometry.boxes import OUTWARD, sides
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.support.arrays import Array, clamp
from risk_tube_ros.support.quantile import LowerTail

Method = Literal["fixed", "sides", "paper", "paper-log"]
METHODS: tuple[Method, ...] = get_args(Method)
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # of margins, true margins and the image's
WIDTH, BATCH = 32, 512
MOTION = slice(len(Kind) + 6, len(Kind) + 9)  # of box_features
QUANTILE = 0.9  # of each side, for the containing margins
IOG_WEIGHT = 2.5  # against IoU
ALPHA, PENALTY = 0.5, 1.0  # the paper's threshold, and its lambda, which it does not state


def paper_penalty(factors: Tensor, alpha: float = ALPHA) -> Tensor:
    """Equation 15, for (N, 2) k_w and k_h."""
    return ((factors - 1) ** 2 + (2 / alpha - 1 - factors).clamp(min=1e-2) ** -4).sum(-1)


def overlaps(margins: Tensor, lacking: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and IOG of boxes with these margins, whose true boxes have the margins `lacking`."""

    def area(of: Tensor) -> Tensor:
        return (1 + of[:, :2] + of[:, 2:]).clamp(min=1e-3).prod(-1)

    shared = area(torch.minimum(margins, lacking))
    return shared / (area(margins) + area(lacking) - shared), shared / area(lacking)


def _sides_loss(margins: Tensor, lacking: Tensor, free: Tensor) -> Tensor:
    iou, iog = overlaps(torch.minimum(margins[:, :4], free), lacking)
    short = lacking - margins[:, 4:]
    return -iou - IOG_WEIGHT * iog + torch.maximum(QUANTILE * short, (QUANTILE - 1) * short).sum(-1)


def _paper_loss(cost_of_iog: Callable[[Tensor], Tensor]) -> Loss:
    def loss(margins: Tensor, lacking: Tensor, _: Tensor) -> Tensor:
        _, iog = overlaps(margins.repeat(1, 2), lacking)
        return cost_of_iog(iog) + PENALTY * paper_penalty(1 + 2 * margins)

    return loss


LOSSES: dict[Method, Loss] = {
    "sides": _sides_loss,
    "paper": _paper_loss(lambda iog: 1 - iog),
    "paper-log": _paper_loss(lambda iog: -iog.log()),
}


class Head(nn.Module):
    """Extension.head, for training. `appearance` is standardised by the training set's."""

    def __init__(self, appearance: Array, outputs: int) -> None:
        super().__init__()
        channels = appearance.shape[1]
        self.mean = _tensor(appearance.mean(0))
        self.spread = _tensor(appearance.std(0) * 2 * channels**0.5 + 1e-3)
        self.looks = nn.Parameter(torch.zeros(channels, WIDTH))
        self.seeing = nn.Parameter(torch.zeros(WIDTH))
        self.first, self.second = nn.Linear(BOX_FEATURES, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.last = nn.Linear(WIDTH, outputs)

    def forward(self, features: Tensor, appearance: Tensor) -> Tensor:
        # The head must also serve where there is no tracker, and where there is no feature map.
        tracked, seen = torch.rand(2, len(features), 1) > 0.3
        features[:, MOTION] *= tracked
        looks = (appearance - self.mean) / self.spread @ self.looks + self.seeing
        hidden = self.first(features) + looks * seen * bool(len(self.looks))
        return SCALE * nn.functional.softplus(self.last(self.second(hidden.relu()).relu()))

    def stored(self, origin: str) -> Extension:
        looks, order = self.looks / self.spread[:, None], torch.arange(8) % self.last.out_features
        layers = [
            _layer(self.first.weight.T, self.first.bias),
            _layer(self.second.weight.T, self.second.bias),
            _layer(self.last.weight[order].T, self.last.bias[order]),
        ]
        seeing = _layer(looks, self.seeing - self.mean @ looks) if len(looks) else None
        return _bare(origin, layers, seeing)


def train_head(found: BoxPairs, origin: str, method: Method) -> Extension:
    """Without offsets and scales. The `fixed` head gives every box the same margins."""
    if method == "fixed":
        return _bare(origin, [_layer(torch.zeros(BOX_FEATURES, 8), torch.zeros(8))], None)
    torch.manual_seed(0)
    head = Head(found.appearance, 8 if method == "sides" else 2)
    features, appearance = _tensor(found.features), _tensor(found.appearance)
    lacking, free = (
        _tensor((outer - found.boxes) * OUTWARD / sides(found.boxes))
        for outer in (found.truth, found.bounds)
    )
    # Few boxes need few steps, and firm regularisation.
    steps, decay = int(clamp(len(found) / 10, 200, 1500)), clamp(600 / len(found), 0.3, 3)
    optimizer = torch.optim.AdamW(head.parameters(), 1e-2, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for rows in torch.multinomial(_weights(found), steps * BATCH, True).view(steps, BATCH):
        margins = head(features[rows], appearance[rows])
        optimizer.zero_grad()
        LOSSES[method](margins, lacking[rows], free[rows]).mean().backward()
        optimizer.step()
        schedule.step()
    return head.stored(origin)


def _bare(origin: str, layers: list[Layer], appearance: Layer | None) -> Extension:
    return Extension(
        origin=origin,
        layers=layers,
        appearance=appearance,
        offsets=[[0.0] * 4] * len(Kind),
        scales={"all": LowerTail.of(-np.ones(1), np.zeros(1))},
    )


def _weights(found: BoxPairs) -> Tensor:
    """One long drive's boxes share their errors, and must not outvote all the other drives."""
    groups = found.sources * len(Kind) + found.kinds
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return _tensor(sizes[group] ** -0.5)


def _tensor(array: Array) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def _layer(weight: Tensor, bias: Tensor) -> Layer:
    weight, bias = (each.detach().double().round(decimals=6) for each in (weight, bias))
    return Layer(weight=weight.tolist(), bias=bias.tolist())
