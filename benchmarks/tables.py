"""Tables for docs/results.md, and their cells."""

from collections.abc import Iterable, Sequence
from math import isfinite

from risk_tube_ros.evaluation import metrics
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.support.arrays import Array

COVERAGE_HEADERS = "Coverage by frame", "by object", "Volume"


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In GitHub's Markdown, with an empty line after it."""
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in (headers, *rows))
    print(head, "|---" * len(headers) + "|", *body, "", sep="\n")


def rounded(value: float, digits: int = 2) -> str:
    return f"{value:.{digits}f}" if isfinite(value) else "-"


def with_interval(value: float, low: float, high: float, digits: int = 2) -> str:
    interval = f" ({low:.{digits}f}-{high:.{digits}f})" if isfinite(low + high) else ""
    return rounded(value, digits) + interval


def ratio_cell(ratio: tuple[Array, Array], drives: Array, digits: int = 2) -> str:
    """A ratio of two sums, with its interval from resampling drives."""
    ratios = {"": ratio}
    return with_interval(metrics.values(ratios)[""], *metrics.intervals(ratios, drives)[""], digits)


def coverage_cells(rows: Outcomes) -> list[str]:
    """The columns COVERAGE_HEADERS."""
    ratios = metrics.object_ratios(rows)
    digits = {"coverage": 2, "object_coverage": 2, "volume": 1}
    return [ratio_cell(ratios[name], rows.drives, each) for name, each in digits.items()]
