"""Fits the extension head: ours with a margin for each side, or the paper's with k_w and k_h."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import torch
from scipy.optimize import brentq
from torch import Tensor, nn

from risk_tube_ros.conformal.quantile import LowerTail
from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.boxes import OUTWARD
from risk_tube_ros.core.labels import LABELS, Kind
from risk_tube_ros.detection.extension import BOX_FEATURES, SCALE, Extension, Layer, sides
from risk_tube_ros.evaluation.box_metrics import (
    needed_margins,
    overlap_figures,
    well_matched,
    with_margins,
)
from risk_tube_ros.evaluation.box_pairs import Found

Method = Literal["sides", "paper", "paper-log"]
WIDTH, ITERATIONS, BATCH = 32, 600, 1024
MOTION = slice(len(Kind) + 6, len(Kind) + 9)  # of box_features
QUANTILE = 0.96  # of each side, for the containing margins
IOG_WEIGHT = 2.0  # against IoU
ALPHA, PENALTY = 0.5, 1.0  # the paper's threshold, and its lambda, which it does not state
FEW_BOXES = 60  # below which a class takes the figures of all


def paper_penalty(factors: Tensor, alpha: float = ALPHA) -> Tensor:
    """Equation 15, for (N, 2) k_w and k_h."""
    return ((factors - 1) ** 2 + (2 / alpha - 1 - factors).clamp(min=1e-2) ** -4).sum(-1)


def overlaps(margins: Tensor, lacking: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and IOG of boxes with these margins, whose true boxes have the margins `lacking`."""

    def area(of: Tensor) -> Tensor:
        return (1 + of[:, :2] + of[:, 2:]).clamp(min=1e-3).prod(-1)

    shared = area(torch.minimum(margins, lacking))
    return shared / (area(margins) + area(lacking) - shared), shared / area(lacking)


def fit_extension(found: Found, origin: str, method: Method, iou_budget: float) -> Extension:
    """A fifth of the boxes, from sources of their own where possible, is kept for the scales."""
    found = found[well_matched(found)]
    sources = np.unique(found.sources, return_inverse=True)[1]
    held = (sources if sources.max() >= 50 else np.arange(len(found)) // 50) % 5 == 4
    split = held.sum() >= 5 * FEW_BOXES
    head = _train(found[~held] if split else found, origin, method)
    if method != "sides":
        return _with_scales(head, found)
    return _with_scales(with_offsets(head, found, iou_budget), found[held] if split else found)


def calibrate_extension(head: Extension, found: Found, origin: str, iou_budget: float) -> Extension:
    """Keep the head, and fit only its offsets and scales."""
    found = found[well_matched(found)]
    fitted = _with_scales(with_offsets(head, found, iou_budget, per_side=True), found)
    return fitted.model_copy(update={"origin": f"{head.origin}; calibrated on {origin}"})


def with_offsets(
    head: Extension, found: Found, iou_budget: float, per_side: bool = False
) -> Extension:
    """Shift the balanced margins until they cost `iou_budget` of IoU."""
    balanced, offsets = _outputs(head, found)[0], np.zeros((len(Kind), 4))
    if per_side:
        excess = needed_margins(found) - balanced
        for kind in Kind:
            own = excess[found.kinds == kind]
            offsets[kind] = np.quantile(own if len(own) >= FEW_BOXES else excess, 0.75, axis=0)
    least = overlap_figures(found, found.boxes)["IoU"] - iou_budget

    def spare(shift: float) -> float:
        boxes = with_margins(found, np.maximum(balanced + offsets[found.kinds] + shift, 0))
        return overlap_figures(found, boxes)["IoU"] - least

    offsets += brentq(spare, -2, 2, xtol=1e-5) if spare(2) < 0 < spare(-2) else 0
    return Extension(**{**head.model_dump(), "offsets": offsets.round(5).tolist()})


def _outputs(head: Extension, found: Found) -> tuple[Array, Array]:
    return head.head(found.features, found.appearance if found.appearance.size else None)


def _with_scales(head: Extension, found: Found) -> Extension:
    scales, boxes = (needed_margins(found) / _outputs(head, found)[1]).max(1), np.arange(len(found))
    members = {LABELS[kind]: found.kinds == kind for kind in Kind}
    members = {name: rows for name, rows in members.items() if rows.sum() >= FEW_BOXES} | {
        "all": boxes
    }
    return head.model_copy(
        update={
            "scales": {
                name: LowerTail.of(-scales[rows], boxes[rows]) for name, rows in members.items()
            }
        }
    )


def _train(found: Found, origin: str, method: Method) -> Extension:
    torch.manual_seed(0)
    mean, spread = (
        found.appearance.mean(0),
        found.appearance.std(0) * 2 * found.appearance.shape[1] ** 0.5 + 1e-3,
    )
    features, appearance, lacking, free = (
        torch.tensor(array, dtype=torch.float32)
        for array in (
            found.features,
            (found.appearance - mean) / spread,
            (found.truth - found.boxes) * OUTWARD / sides(found.boxes),
            (found.bounds - found.boxes) * OUTWARD / sides(found.boxes),
        )
    )
    outputs = 8 if method == "sides" else 2
    first, second, last = (
        nn.Linear(BOX_FEATURES, WIDTH),
        nn.Linear(WIDTH, WIDTH),
        nn.Linear(WIDTH, outputs),
    )
    looks = nn.Parameter(torch.zeros(appearance.shape[1], WIDTH))
    seeing = nn.Parameter(torch.zeros(WIDTH))
    parameters = [looks, seeing, *nn.ModuleList([first, second, last]).parameters()]
    # Few boxes need firm regularisation.
    optimizer = torch.optim.AdamW(parameters, 1e-2, weight_decay=min(1000 / len(found), 3.0))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, ITERATIONS)
    for _ in range(ITERATIONS):
        rows = torch.randint(len(found), (BATCH,))
        # The head must also serve where there is no tracker, and where there is no feature map.
        inputs, known = features[rows], torch.rand(BATCH, 2) > 0.3
        inputs[:, MOTION] *= known[:, :1]
        hidden = first(inputs) + (appearance[rows] @ looks + seeing) * known[:, 1:]
        margins = SCALE * nn.functional.softplus(last(second(hidden.relu()).relu()))
        loss = LOSSES[method](margins, lacking[rows], free[rows]).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    def layer(weight: Tensor, bias: Tensor) -> Layer:
        return Layer(
            weight=weight.detach().double().round(decimals=6).tolist(),
            bias=bias.detach().double().round(decimals=6).tolist(),
        )

    weights = looks / torch.tensor(spread)[:, None]
    order = torch.arange(8) % outputs
    return Extension(
        origin=origin,
        layers=[
            layer(first.weight.T, first.bias),
            layer(second.weight.T, second.bias),
            layer(last.weight[order].T, last.bias[order]),
        ],
        appearance=layer(weights, seeing - torch.tensor(mean) @ weights) if len(looks) else None,
        offsets=[[0.0] * 4] * len(Kind),
        scales={"all": LowerTail.of(-np.ones(1), np.zeros(1))},
    )


def _sides_loss(margins: Tensor, lacking: Tensor, free: Tensor) -> Tensor:
    iou, iog = overlaps(torch.minimum(margins[:, :4], free), lacking)
    short = lacking - margins[:, 4:]
    return -iou - IOG_WEIGHT * iog + torch.maximum(QUANTILE * short, (QUANTILE - 1) * short).sum(-1)


def _paper_loss(coverage: Callable[[Tensor], Tensor]) -> Callable[[Tensor, Tensor, Tensor], Tensor]:
    def loss(margins: Tensor, lacking: Tensor, _: Tensor) -> Tensor:
        return coverage(overlaps(margins.repeat(1, 2), lacking)[1]) + PENALTY * paper_penalty(
            1 + 2 * margins
        )

    return loss


LOSSES = {
    "sides": _sides_loss,
    "paper": _paper_loss(lambda iog: 1 - iog),
    "paper-log": _paper_loss(lambda iog: -iog.log()),
}
