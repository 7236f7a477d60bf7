"""A summary as a table for the terminal, and as one HTML file."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from tabulate import tabulate

from risk_tube_ros.evaluation.misses import Miss

HEADLINE = {
    "coverage by frame": "coverage",
    "coverage by object": "object_coverage",
    "vehicles, by frame": "vehicle_coverage",
    "vehicles, by object": "vehicle_object_coverage",
    "vulnerable road users, by frame": "vulnerable_coverage",
    "vulnerable road users, by object": "vulnerable_object_coverage",
    "volume": "volume",
}
BRIEF = "coverage", "object_coverage", "end_to_end_coverage", "volume", "false_alarm_rate"
COLUMNS = *BRIEF, "risk_precision", "risk_recall"
BASELINE = "constant velocity"
WORST = 8
WIDTH = 100  # characters of prose
LEAST_PLOTTED = 0.5  # coverage


def figure(each: Mapping[str, float | None] | None) -> str:
    if each is None or each["value"] is None:
        return "-"
    digits = 3 if each["value"] < 1 else 2
    interval = "" if each["low"] is None else f" ({each['low']:.2f}-{each['high']:.2f})"
    return f"{each['value']:.{digits}f}{interval}"


def as_text(summary: Mapping[str, Any]) -> str:
    """The headline comes last, where a terminal leaves it in view."""
    baseline, methods = summary["constant_velocity"], (summary["method"], BASELINE)

    def beside(labels: Mapping[str, str], heading: str) -> str:
        rows = [
            (label, *(figure(each["overall"].get(name)) for each in (summary, baseline)))
            for label, name in labels.items()
        ]
        return tabulate(rows, (heading, *methods), disable_numparse=True)

    parts = []
    for title, each in summary["by"].items():
        for name, own in each.items():
            other = baseline["by"][title][name]
            parts += [
                (f"{title}: {name}", own["risky_objects"], *(figure(own[key]) for key in BRIEF)),
                (f"- {BASELINE}", "", *(figure(other[key]) for key in BRIEF)),
            ]
    meanings = (f"{name}: {text}." for name, text in summary["definitions"].items())
    blocks = (
        fill(summary["terms"], WIDTH),
        "\n".join(fill(each, WIDTH, subsequent_indent="    ") for each in meanings),
        beside({name: name for name in summary["overall"]}, "metric"),
        tabulate(parts, ("", "risky", *BRIEF), disable_numparse=True),
        fill(baseline["definition"], WIDTH),
        beside(HEADLINE, f"{summary['drives']} drives, {summary['risky_objects']} risky objects"),
    )
    return "\n\n".join(blocks)


def as_html(summary: Mapping[str, Any], misses: Sequence[Miss], title: str) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    pages.filters.update(figure=figure, base64=lambda data: b64encode(data).decode())
    volumes = [
        _plotted((point["volume"], point["object_coverage"]) for point in each["curve"])
        for each in (summary, summary["constant_velocity"])
    ]
    promised = [
        _plotted((point["promised"], point[name]["value"]) for point in summary.get("promises", ()))
        for name in ("object_coverage", "coverage")
    ]
    return pages.get_template("report.html").render(
        summary,
        title=title,
        misses=sorted(misses, key=lambda miss: -miss.severity)[:WORST],
        volumes=volumes,
        largest_volume=max((volume for curve in volumes for volume, _ in curve), default=0),
        promised=promised,
        headline=HEADLINE,
        columns=COLUMNS,
    )


def _plotted(points: Iterable[tuple[float | None, float | None]]) -> list[tuple[float, float]]:
    return [(x, y) for x, y in points if x is not None and y is not None and y >= LEAST_PLOTTED]
