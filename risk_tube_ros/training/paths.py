"""Hypotheses of the ego's path. The scene votes on them, and each object is set against them.

A hypothesis is an offset to the left of the predicted path, by the share of the corridor's reach.
Parked cars vote against those that run into them, and for those along their row. Moving traffic
votes for those along its trail and its heading.
"""

import torch
from torch import Tensor, nn

from risk_tube_ros.prediction.features import TABLES, FeatureNames
from risk_tube_ros.training.examples import PATH_KNOTS

# Each hypothesis is so many m of these shapes: a heading, a bend, a change of lane, a late turn.
HYPOTHESES = [(0, 0, 0, 0)] + [
    tuple(side * metres * (shape == each) for each in range(4))
    for shape, sizes in enumerate([(0.6, 1.5, 4), (1.2, 2.5, 5, 11, 25), (1.5, 3.3), (4, 14)])
    for metres in sizes
    for side in (1, -1)
]
BINS = -7.0, -5.2, -3.9, -2.9, -2, -1.1, 0, 1.1, 2, 2.9, 3.9, 5.2, 7  # m to the left
VOTES = 4  # kinds of object that the network can tell apart in those bins
MATCHES = 5
SUMMARY = 4  # numbers for each step
SOFTNESS = 0.3, 1.0  # m
NEEDS = "trail_left"  # a feature that came with the others that are used here


def shapes(share: Tensor) -> Tensor:
    """(..., 4) for shares of the reach. Further on, the shapes run straight."""
    share = share.clamp(0, 3)
    near, shift, late = share.clamp(max=1), (share * 1.8).clamp(max=1), (2 * share - 1).relu()
    bend, early = near * (2 * share - near), late.clamp(max=1)
    return torch.stack([share, bend, shift**2 * (3 - 2 * shift), early * (2 * late - early)], -1)


class PathHypotheses(nn.Module):
    amounts: Tensor
    bins: Tensor

    def __init__(self, features: FeatureNames, width: int) -> None:
        super().__init__()
        self.features = features
        self.register_buffer("amounts", torch.tensor(HYPOTHESES).float().T, persistent=False)
        self.register_buffer("bins", torch.tensor(BINS), persistent=False)
        self.voice = nn.Linear(width, VOTES + MATCHES)
        self.prior = nn.Linear(width, len(HYPOTHESES))
        self.judge = nn.Sequential(
            nn.Linear(VOTES * len(BINS) + MATCHES, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    def forward(
        self,
        nodes: Tensor,
        context: Tensor,
        inputs: dict[str, Tensor],
        frames: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """Each frame's log-probabilities; and (N, STEPS, SUMMARY), what they mean for the objects.

        `nodes` and `context` encode each object and each frame. `inputs` are the newest features.
        """

        def value(table: str, name: str) -> Tensor:
            squashed = inputs[table][..., getattr(self.features, table).index(name), None]
            return (squashed.exp() - (-squashed).exp()) / (2 * TABLES[table][name].scale)

        def of_objects(rows: Tensor) -> Tensor:
            return rows if frames is None else rows.index_select(0, frames)

        reach = of_objects(value("ego", "reach")).clamp(min=1)

        def offsets(along: Tensor, reach: Tensor = reach) -> Tensor:
            return shapes((along / reach)[..., 0]) @ self.amounts

        along, side = value("objects", "distance_along"), value("objects", "side")
        here = offsets(along)
        left = value("objects", "offset") * side - here
        trail = value("objects", "trail_left") - offsets(value("objects", "trail_along"))
        heading = value("objects", "sin_twice_yaw") * side / 2 - (offsets(along + 1) - here)
        room = left.abs() - value("objects", "half_width")
        matches = [
            (4 * (1 - room)).sigmoid(),
            _bell(left - trail, 0.4),
            _bell(left - trail, 1.5),
            _bell(heading, 0.06),
            _bell(heading, 0.25),
        ]
        voice = (self.voice(nodes).sigmoid() * (1 - value("objects", "phantom")))[:, None]
        bins = _bell(left[..., None] - self.bins, 0.6 + self.bins.abs() / 12)
        votes = (voice[..., :VOTES, None] * bins[:, :, None]).flatten(2)
        votes = torch.cat([votes, voice[..., VOTES:] * torch.stack(matches, -1)], -1)
        if frames is None:
            votes = votes.sum(0, keepdim=True)
        else:
            votes = votes.new_zeros(len(context), *votes.shape[1:]).index_add(0, frames, votes)
        logits = self.prior(context.relu()) + self.judge((1 + votes).log())[..., 0]

        shares = of_objects(logits.softmax(-1))[:, None]
        offset = value("steps", "offset")
        nearer = offsets(value("steps", "along"), reach[:, None]) * value("steps", "side")
        beside = value("steps", "beside") - offset + (offset - nearer).abs()
        odds = [(shares * (-beside / each).sigmoid()).sum(-1) for each in SOFTNESS]
        squashed = nearer / (2 + nearer.abs())
        moments = [3 * (shares * each).sum(-1) for each in (squashed, squashed.abs())]
        summary = [(each + 1e-3).log() / 2 + 1 for each in odds] + moments
        return logits.log_softmax(-1), torch.stack(summary, -1)


def path_loss(log_shares: Tensor, true_offsets: Tensor) -> Tensor:
    """Negative log-likelihood of (frames, knots) offsets, with heavy tails. NaN is unknown."""
    knots = log_shares.new_tensor(PATH_KNOTS)
    offsets = (shapes(knots) @ log_shares.new_tensor(HYPOTHESES).T).T
    spreads = 0.15 + 0.3 * knots + 0.25 * offsets.abs()
    errors = (true_offsets.nan_to_num()[:, None] - offsets) / spreads
    fit = -(2 * torch.log1p(errors.square() / 3) + spreads.log()).sum(-1) / 2
    known = true_offsets.isfinite().all(-1)
    return -((log_shares + fit).logsumexp(-1) * known).sum() / known.sum().clamp(min=1)


def _bell(errors: Tensor, width: Tensor | float) -> Tensor:
    return (-((errors / width) ** 2) / 2).clamp(min=-20).exp()
