"""The comparisons' networks: each is the base network with one change, trained on the same data."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.training.examples import Examples
from risk_tube_ros.training.fit import BATCH, Batches, Training, fit, run_network
from risk_tube_ros.training.network import WIDTH, Batch, Outputs, RiskNetwork

DRAWS = 10
KL_WEIGHT = 1e-3
Reading = Callable[[RiskNetwork, Batch], dict[str, Tensor]]  # by name, one row per track
Values = dict[str, Array]


class Bayesian(RiskNetwork):
    """Dropout that stays on draws from an approximate posterior over the weights."""

    def summarise(self, nodes: Tensor) -> Tensor:
        return functional.dropout(super().summarise(functional.dropout(nodes, 0.1)), 0.2)


class Embedded(RiskNetwork):
    """Each object's summary is a Gaussian, and its variance the uncertainty."""

    def __init__(self) -> None:
        super().__init__(FeatureNames())
        self.log_variance = nn.Linear(2 * WIDTH, 2 * WIDTH)

    def summarise(self, nodes: Tensor) -> Tensor:
        mean = super().summarise(nodes)
        self.variance = self.log_variance(mean).clamp(max=5).exp()
        self.divergence = (mean**2 + self.variance - self.variance.log() - 1).mean() / 2
        return mean + self.training * self.variance.sqrt() * torch.randn_like(mean)


class EmbeddedTraining(Training):
    def loss(self, batch: Batch) -> Tensor:
        return super().loss(batch) + KL_WEIGHT * self.network.divergence


def attention_and_stop(network: RiskNetwork, batch: Batch) -> tuple[Tensor, Tensor]:
    """Two of the outputs serve as each object's attention, and as its vote on go or stop."""
    logits = run_network(network, batch).categories
    frames = batch["frames"]
    nothing = torch.zeros(len(batch["ego"]))
    weights = logits[:, 0].clamp(-15, 15).exp()
    attention = weights / nothing.index_add(0, frames, weights)[frames]
    return attention, nothing.index_add(0, frames, attention * logits[:, 1])


class BehaviourTraining(Training):
    """Learns only whether the ego must stop, which it must if anything is a risk now."""

    def loss(self, batch: Batch) -> Tensor:
        stop = attention_and_stop(self.network, batch)[1]
        must = (
            torch.zeros_like(stop).index_add(0, batch["frames"], batch["truth"][:, 0]).clamp(max=1)
        )
        return functional.binary_cross_entropy_with_logits(stop, must)


def _scores(name: str, outputs: Outputs) -> dict[str, Tensor]:
    return {
        name: outputs.logits,
        f"{name} tubes": outputs.tube_scores,
        f"{name} categories": outputs.categories.argmax(1),
    }


def _read_base(network: RiskNetwork, batch: Batch) -> dict[str, Tensor]:
    outputs = run_network(network, batch)
    return _scores("base", outputs) | {
        "collision": outputs.categories.softmax(1)[:, Category.COLLISION],
        "corrections": outputs.regions[..., :2],
    }


def _read_unaligned(network: RiskNetwork, batch: Batch) -> dict[str, Tensor]:
    return _scores("unaligned", run_network(network, batch))


def _read_bayesian(network: RiskNetwork, batch: Batch) -> dict[str, Tensor]:
    draws = torch.stack([run_network(network, batch).logits.sigmoid() for _ in range(DRAWS)])
    return {"bayesian": draws.mean(0), "bayesian spread": draws.std(0)}


def _read_embedded(network: RiskNetwork, batch: Batch) -> dict[str, Tensor]:
    scores = run_network(network, batch).logits.sigmoid()
    return {"embedded": scores, "embedded spread": network.variance.mean(1, keepdim=True)}


def _read_behaviour(network: RiskNetwork, batch: Batch) -> dict[str, Tensor]:
    attention, stop = attention_and_stop(network, batch)
    most = torch.zeros_like(stop).scatter_reduce(0, batch["frames"], attention, "amax")
    return {"attended": (attention == most[batch["frames"]]) & (stop > 0)[batch["frames"]]}


RECIPES: dict[str, tuple[Callable[[], Training], Reading]] = {  # the slowest first
    "bayesian": (lambda: Training(Bayesian(FeatureNames())), _read_bayesian),
    "embedded": (lambda: EmbeddedTraining(Embedded()), _read_embedded),
    "base": (lambda: Training(RiskNetwork(FeatureNames())), _read_base),
    "unaligned": (lambda: Training(RiskNetwork(FeatureNames()), alignment=False), _read_unaligned),
    "behaviour": (lambda: BehaviourTraining(RiskNetwork(FeatureNames())), _read_behaviour),
}


@torch.no_grad()
def _read(reading: Reading, network: RiskNetwork, examples: Examples) -> Values:
    parts = [reading(network, batch) for batch in Batches(examples).loader(BATCH, shuffle=False)]
    return {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}


def _trained(examples: Examples, epochs: int, tests: Sequence[Examples], name: str) -> list[Values]:
    recipe, reading = RECIPES[name]
    torch.set_num_threads(1)
    torch.manual_seed(0)
    options = {"max_epochs": epochs, "accelerator": "cpu", "enable_progress_bar": False}
    fit(training := recipe(), examples, None, **options)
    return [_read(reading, training.network.eval(), each) for each in tests]


def predictions(examples: Examples, epochs: int, tests: Sequence[Examples]) -> list[Values]:
    """Train the networks, one on each core. For each test, what they all say of its tracks."""
    results = in_parallel(partial(_trained, examples, epochs, tests), list(RECIPES), "training")
    return [
        {name: column for values in test for name, column in values.items()}
        for test in zip(*results, strict=True)
    ]
