"""The paper's comparisons. A method calibrates on some evidence, and gives states for other."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.baselines import always, zone
from benchmarks.saocp import Saocp
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.evaluation.calibrate import fit_samples
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.geometry.risk import Category, State, hull
from risk_tube_ros.prediction.prediction import capped_scores
from risk_tube_ros.support.arrays import Array

COVERAGE = 0.9
ONLINE_UPDATES = 2000  # SAOCP takes evenly spaced rows
SCORES = "base", "base tubes", "unaligned", "unaligned tubes", "constant velocity"  # in logits


@dataclass(frozen=True)
class Evidence:
    """Outcomes, and by name what the networks and the tracker say of the same rows."""

    rows: Outcomes
    values: dict[str, Array]

    def __getitem__(self, index: Array) -> "Evidence":
        return Evidence(
            self.rows[index], {name: column[index] for name, column in self.values.items()}
        )

    @property
    def scores(self) -> Array:
        return expit(self.values["base"])


Method = Callable[[Evidence, Evidence], Array]


def marginal_quantiles(scores: Array, rows: Outcomes) -> Array:
    """(len(Category), STEPS): the paper's quantile of |label - score|."""
    errors = np.abs(rows.truth - scores)
    cells = [errors[rows.categories == each] for each in Category]
    return np.array(
        [np.quantile(cell if len(cell) else errors, COVERAGE, axis=0) for cell in cells]
    )


def marginal(known: Evidence, new: Evidence) -> Array:
    quantiles = marginal_quantiles(known.scores, known.rows)[new.rows.categories]
    return zone(new.scores, quantiles, 1 - quantiles)


def by_uncertainty(score: str, spread: str, known: Evidence, new: Evidence) -> Array:
    """A buffer zone about 0.5 that is as wide as the normalised uncertainty."""
    width = (new.values[spread] / np.quantile(known.values[spread], 0.99)).clip(0, 0.98)
    return zone(
        new.scores if score == "base" else new.values[score], 0.5 - width / 2, 0.5 + width / 2
    )


def online_without_categories(known: Evidence, new: Evidence) -> Array:
    start = np.quantile(np.abs(known.rows.truth - known.scores), COVERAGE, axis=0)
    trackers = [Saocp(COVERAGE, 1.0, each) for each in start]
    errors = np.abs(new.rows.truth - new.scores)
    radii = np.empty_like(errors)
    for block in np.array_split(np.arange(len(errors)), min(ONLINE_UPDATES, len(errors) // 50 + 1)):
        radii[block] = [each.radius for each in trackers]
        for each, error in zip(trackers, errors[block[-1]], strict=True):
            each.update(error)
    return zone(new.scores, radii, 1 - radii)


def conformal(
    logits: str, tubes: str | None, categories: str | None, known: Evidence, new: Evidence
) -> Array:
    """Our buffer zones, on any scores. Without `tubes`, the tube scores come from the logits."""

    def rows_of(evidence: Evidence) -> Outcomes:
        rows, values = evidence.rows, evidence.values
        return replace(
            rows,
            logits=values[logits],
            tube_scores=values[tubes] if tubes else capped_scores(values[logits]),
            categories=values[categories] if categories else np.zeros(len(rows), int),
            trust=np.full(len(rows), Trust.NO_PLAN),
        )

    calibration = Calibration(model_hash="", samples=fit_samples(rows_of(known), "recorded"))
    return rows_of(new).judged(calibration.zones(COVERAGE, Trust.NO_PLAN)).states


UNCERTAINTY: dict[str, Method] = {
    "rule-based": lambda _, new: always(np.ones(len(new.rows), bool)),
    "hard decision": lambda _, new: zone(new.scores, 0.5, 0.5),
    "BNN": partial(by_uncertainty, "bayesian", "bayesian spread"),
    "Kalman filter": partial(by_uncertainty, "base", "track spread"),
    "uncertainty embedding": partial(by_uncertainty, "embedded", "embedded spread"),
    "online CP without categories": online_without_categories,
    "marginal": marginal,
    "constant velocity, calibrated": partial(conformal, "constant velocity", None, None),
    "ours without the alignment loss": partial(
        conformal, "unaligned", "unaligned tubes", "unaligned categories"
    ),
    "ours without categories": partial(conformal, "base", "base tubes", None),
    "ours without tube scores": partial(conformal, "base", None, "base categories"),
    "ours": partial(conformal, "base", "base tubes", "base categories"),
}
IDENTIFICATION: dict[str, Method] = {
    "distance under 10 m": lambda _, new: new.values["distance"],
    "collision anticipation": lambda _, new: always(new.values["collision"] > 0.5),
    "behaviour prediction": lambda _, new: always(new.values["attended"] > 0),
    "trajectory prediction": lambda _, new: State.RISK * hull(new.values["on the path"] > 0),
}
