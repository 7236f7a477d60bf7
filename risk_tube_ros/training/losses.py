"""What the network is trained to get right."""

from math import exp

import torch
from torch import Tensor
from torch.nn import functional

from risk_tube_ros.training.network import Batch, Outputs

TUBE_WEIGHT = 0.2
FOCUS = -4.5  # the tube score near which the lower thresholds come to lie
CATEGORY_WEIGHT = 0.03
METRIC_WEIGHT = 0.03
ALIGNMENT_WEIGHT = 0.003


def alignment_loss(nodes: Tensor, frames: Tensor, categories: Tensor) -> Tensor:
    """The paper's equations 1 to 3, over pairs of objects that share a frame and a category.

    `nodes` is (N, 3, width), and 0 where an object was absent.
    """
    unit = functional.normalize(nodes, dim=-1).transpose(0, 1)
    spatial = unit[:-1] @ unit[:-1].transpose(1, 2)
    steadiness = (unit[:-1] * unit[1:]).sum(-1)
    temporal = steadiness[:, :, None] - steadiness[:, None]

    present = unit.abs().sum(-1) > 0
    lasting = present[:-1] & present[1:]
    pairs = (frames[:, None] == frames) & (categories[:, None] == categories)
    valid = lasting[:, :, None] & lasting[:, None] & pairs.fill_diagonal_(False)
    return ((spatial - temporal) ** 2 * valid).sum() / valid.sum().clamp(min=1)


def spread_loss(estimate: Tensor, errors: Tensor) -> Tensor:
    """Negative log-likelihood of (..., 2) errors under a law with heavy tails. NaN is unknown."""
    known = errors.isfinite().all(-1)
    spreads = estimate[..., 2:]
    scaled = (errors.nan_to_num() - estimate[..., :2]) / spreads
    cost = 3 * torch.log1p(scaled.square().sum(-1) / 4) + spreads.log().sum(-1)
    return (cost * known).sum() / known.sum().clamp(min=1)


def tube_loss(scores: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """A cost for each step that is flagged, and each object's weight if it misses a true one.

    It is the integral of a tube's volume and its weighted misses over all thresholds, of which
    those near FOCUS count most. At its least, a step's score is the log of the coverage that it
    buys for its volume.
    """
    weakest = scores.masked_fill(truth == 0, 30).amin(1)
    volumes, misses = functional.softplus(scores - FOCUS), functional.softplus(FOCUS - weakest)
    return (volumes.sum(1) * exp(FOCUS / 2) + weights * misses / exp(FOCUS / 2)).mean()


def total_loss(outputs: Outputs, batch: Batch, alignment: bool = True) -> Tensor:
    truth, categories = batch["truth"], batch["categories"]
    loss = functional.binary_cross_entropy_with_logits(outputs.logits, truth)
    loss = loss + TUBE_WEIGHT * tube_loss(outputs.tube_scores, truth, batch["weights"])
    loss = loss + CATEGORY_WEIGHT * functional.cross_entropy(outputs.categories, categories)
    loss = loss + METRIC_WEIGHT * spread_loss(outputs.regions, batch["region_errors"])
    loss = loss + METRIC_WEIGHT / 2 * spread_loss(outputs.approach, batch["approach_errors"])
    if alignment:
        risky = truth.any(1)
        pairs = outputs.nodes[risky], batch["frames"][risky], categories[risky]
        loss = loss + ALIGNMENT_WEIGHT * alignment_loss(*pairs)
    return loss
