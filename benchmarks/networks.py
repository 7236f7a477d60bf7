"""The comparisons' networks: each is the base network with one change, trained on the same data."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.training.examples import Examples
from risk_tube_ros.training.fit import Batches, Training, fit, run_network
from risk_tube_ros.training.network import WIDTH, Batch, RiskNetwork

DRAWS = 10
KL_WEIGHT = 1e-3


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


def train_all(examples: Examples, epochs: int) -> dict[str, RiskNetwork]:
    recipes = {
        "base": lambda: Training(RiskNetwork(FeatureNames())),
        "unaligned": lambda: Training(RiskNetwork(FeatureNames()), alignment=False),
        "bayesian": lambda: Training(Bayesian(FeatureNames())),
        "embedded": lambda: EmbeddedTraining(Embedded()),
        "behaviour": lambda: BehaviourTraining(RiskNetwork(FeatureNames())),
    }
    networks = {}
    for name, recipe in recipes.items():
        torch.manual_seed(0)
        fit(training := recipe(), examples, None, max_epochs=epochs, enable_progress_bar=False)
        networks[name] = training.network.eval()
    return networks


@torch.no_grad()
def predictions(networks: dict[str, RiskNetwork], examples: Examples) -> dict[str, Array]:
    """One row per track of `examples`."""
    parts = []
    for batch in Batches(examples).loader(512, shuffle=False):
        base, unaligned, embedded = (
            run_network(networks[name], batch) for name in ("base", "unaligned", "embedded")
        )
        draws = torch.stack(
            [run_network(networks["bayesian"], batch).logits.sigmoid() for _ in range(DRAWS)]
        )
        attention, stop = attention_and_stop(networks["behaviour"], batch)
        most = torch.zeros_like(stop).scatter_reduce(0, batch["frames"], attention, "amax")
        parts.append(
            {
                "base": base.logits,
                "base categories": base.categories.argmax(1),
                "collision": base.categories.softmax(1)[:, Category.COLLISION],
                "corrections": base.regions[..., :2],
                "unaligned": unaligned.logits,
                "unaligned categories": unaligned.categories.argmax(1),
                "bayesian": draws.mean(0),
                "bayesian spread": draws.std(0),
                "embedded": embedded.logits.sigmoid(),
                "embedded spread": networks["embedded"].variance.mean(1, keepdim=True),
                "attended": (attention == most[batch["frames"]]) & (stop > 0)[batch["frames"]],
            }
        )
    return {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}
