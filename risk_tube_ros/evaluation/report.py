"""A summary as a table for the terminal, and as one HTML file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from tabulate import tabulate

from risk_tube_ros.evaluation.misses import Miss

BRIEF = "coverage", "object_coverage", "end_to_end_coverage", "volume", "false_alarm_rate"
COLUMNS = *BRIEF, "risk_precision", "risk_recall"
WORST = 8


def figure(each: Mapping[str, float | None]) -> str:
    if each["value"] is None:
        return "-"
    digits = 3 if each["value"] < 1 else 2
    interval = "" if each["low"] is None else f" ({each['low']:.2f}-{each['high']:.2f})"
    return f"{each['value']:.{digits}f}{interval}"


def as_text(summary: Mapping[str, Any]) -> str:
    overall = [(name, figure(each)) for name, each in summary["overall"].items()]
    parts = [
        (f"{title}: {name}", part["risky_objects"], *(figure(part[key]) for key in BRIEF))
        for title, each in summary["by"].items()
        for name, part in each.items()
    ]
    heading = f"{summary['drives']} drives, {summary['risky_objects']} risky objects"
    tables = (overall, (heading, "value (90% interval)")), (parts, ("", "risky", *BRIEF))
    return "\n\n".join(tabulate(rows, headers, disable_numparse=True) for rows, headers in tables)


def as_html(summary: Mapping[str, Any], misses: Sequence[Miss], title: str) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    pages.filters.update(figure=figure, base64=lambda data: b64encode(data).decode())
    worst = sorted(misses, key=lambda miss: -miss.severity)[:WORST]
    curve = [
        (p["promised"], p["coverage"]["value"], p["volume"]["value"]) for p in summary["promises"]
    ]
    curve = [point for point in curve if None not in point]
    return pages.get_template("report.html").render(
        summary, title=title, misses=worst, curve=curve, columns=COLUMNS
    )
