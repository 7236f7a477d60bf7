"""The risk network: encoders, message passing through the ego's node, an LSTM, and heads."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.training.vision import Sight

WIDTH = 64
Batch = dict[str, Tensor]


class Outputs(NamedTuple):
    """See Prediction."""

    logits: Tensor
    categories: Tensor  # (N, len(Category)) logits
    regions: Tensor
    approach: Tensor
    tube_scores: Tensor
    nodes: Tensor  # (N, 3, WIDTH) after message passing, for the alignment loss


def mlp(*widths: int) -> nn.Sequential:
    layers = [nn.Sequential(nn.Linear(a, b), nn.ReLU()) for a, b in pairwise(widths[:-1])]
    return nn.Sequential(*layers, nn.Linear(widths[-2], widths[-1]))


class RiskNetwork(nn.Module):
    def __init__(self, features: FeatureNames, visual: bool = False) -> None:
        super().__init__()
        self.features = features
        self.object_encoder = mlp(len(features.objects), 2 * WIDTH, WIDTH)
        self.ego_encoder = mlp(len(features.ego), WIDTH, WIDTH)
        self.to_ego = nn.Linear(WIDTH, WIDTH + 1)
        self.from_ego = mlp(2 * WIDTH, WIDTH, WIDTH)
        self.update = nn.Linear(WIDTH, WIDTH)
        self.memory = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.object_head = mlp(2 * WIDTH, WIDTH, len(Category) + 4)
        self.context = nn.Linear(2 * WIDTH, WIDTH)
        # All steps share one head, which is told each step's extrapolated clearances. That is what
        # carries the network over from generated scenes to real ones.
        self.step_encoder = nn.Linear(len(features.steps), WIDTH)
        self.step_head = mlp(WIDTH, WIDTH, 5)
        self.tube_head = mlp(WIDTH, WIDTH // 2, 1)
        self.sight = Sight(WIDTH) if visual else None

    def forward(
        self,
        objects: Tensor,
        ego: Tensor,
        steps: Tensor,
        looks: Tensor | None = None,
        clip: Tensor | None = None,
        frames: Tensor | None = None,
    ) -> Outputs:
        """Takes Window.inputs(), or a batch of them with each object's index into `ego`."""
        nodes, ego = self.object_encoder(objects), self.ego_encoder(ego)
        if self.sight:
            appearance, scene = self.sight(looks, clip)
            nodes, ego = nodes + appearance, ego + scene
        nodes = self.pass_messages(nodes, ego, objects, frames)
        return Outputs(*self.heads(self.summarise(nodes), steps), nodes)

    def pass_messages(
        self, nodes: Tensor, ego: Tensor, objects: Tensor, frames: Tensor | None
    ) -> Tensor:
        column = self.features.objects.index
        present = objects[..., column("present"), None].sign()
        real = present - objects[..., column("phantom"), None].sign()  # phantoms send no messages
        message = self.to_ego(nodes.relu())
        weight = message[..., :1].sigmoid() * real
        message = torch.cat([weight, weight * message[..., 1:]], -1)
        if frames is None:
            heard = message.sum(0, keepdim=True)
        else:
            heard = message.new_zeros(len(ego), *message.shape[1:]).index_add(0, frames, message)
        ego = self.from_ego(torch.cat([ego, heard[..., 1:] / (1 + heard[..., :1])], -1))
        reply = ego if frames is None else ego.index_select(0, frames)
        return (nodes + self.update((nodes + reply).relu())) * present

    def summarise(self, nodes: Tensor) -> Tensor:
        return torch.cat([self.memory(nodes)[0][:, -1], nodes[:, -1]], -1)

    def heads(
        self, summary: Tensor, steps: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        per_object = self.object_head(summary)
        hidden = (self.context(summary)[:, None] + self.step_encoder(steps)).relu()
        per_step = self.step_head(hidden)
        regions, approach = _with_spreads(per_step[..., 1:]), _with_spreads(per_object[:, -4:])
        logits = per_step[..., 0]
        tube_scores = logits + self.tube_head(hidden)[..., 0]
        return logits, per_object[:, :-4], regions, approach, tube_scores


def _with_spreads(raw: Tensor) -> Tensor:
    """Two corrections and their two spreads. Corrections are learnt in units of the spread."""
    spreads = raw[..., 2:].clamp(-4, 4).exp() + 0.05
    return torch.cat([raw[..., :2] * spreads.detach(), spreads], -1)
