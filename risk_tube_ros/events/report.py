"""One self-contained page with every event, the worst first."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from risk_tube_ros.drawing.footer import clock
from risk_tube_ros.events.event import Event
from risk_tube_ros.events.search import Searched
from risk_tube_ros.support.files import replacing


def write_report(path: Path, parts: Sequence[Path]) -> None:
    """The pictures are read from the stored `parts` as the page is written, to spare memory."""
    load, ranks, doubtful = lru_cache(2)(Searched.load), [], []
    for part in parts:
        searched = load(part)
        ranks += [(-each.severity, part, at) for at, each in enumerate(searched.events)]
        if searched.error or searched.blind_frames:
            doubtful.append(searched.model_copy(update={"pictures": ()}))

    def events() -> Iterator[tuple[Event, str]]:
        for _, part, at in sorted(ranks):
            yield load(part).events[at], load(part).pictures[at]

    loader = FileSystemLoader(Path(__file__).parent)
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pages.filters["clock"] = clock
    values = {"events": events(), "count": len(ranks), "inputs": len(parts), "doubtful": doubtful}
    with replacing(path) as scratch:
        pages.get_template("report.html").stream(values).dump(str(scratch), "utf-8")
