import json
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from risk_tube_ros.cli.options import HEALTH, POSITIONAL, ClusterSettings
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, track_notes
from risk_tube_ros.drives.usage import TrainingRecord, fitted_to, unseen_drives
from risk_tube_ros.evaluation.misses import Miss
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.predictions.files import lines_by_drive
from risk_tube_ros.evaluation.predictions.scoring import measured_lines, remarks, totals
from risk_tube_ros.evaluation.report import as_html, as_text
from risk_tube_ros.evaluation.runs import TOO_SHORT, measured, model_of
from risk_tube_ros.evaluation.summary import summarise, summarise_predictions
from risk_tube_ros.simulation.planners import PlanKind
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import refuse_overwriting, write_text
from risk_tube_ros.support.processes import in_parallel

Report = tuple[dict[str, Any], list[Miss | None], str]  # the summary, the worst misses, and a name


class Options(ClusterSettings, DriveSettings):  # type: ignore[misc]
    """Measure the whole pipeline on labelled drives. Those that the model was trained or
    calibrated on are left out, unless there are no others. Or measure any method's predictions.

    Example: risk-tube evaluate drives --model mine -o report
    """

    IGNORED = HEALTH | {"publish_all"}
    drives: Annotated[tuple[Path, ...], POSITIONAL]
    """Drives, or folders of them."""
    output: Path = Path("evaluation.json")
    """The figures go into this name with .json, and the report into the same with .html."""
    predictions: Path | None = None
    """Measure these tubes instead of a model's: lines like those of `risk-tube run`, in one file,
    or in a folder with a NAME.jsonl for each drive. See docs/own-model.md."""
    plan: bool = False
    """Give the pipeline timed plans, as a planner would."""
    planner: Literal["driven", "planned", "naive"] | None = None
    """Which: the path that was really `driven`, which is the default; one that is `planned` late,
    anew and with errors; or the present motion continued, `naive`. Implies --plan."""


def main(options: Options) -> None:
    figures, report = options.output.with_suffix(".json"), options.output.with_suffix(".html")
    given = options.predictions
    read = [given] if given and given.is_file() else []
    refuse_overwriting([*options.drives, *read], [figures, report])
    paths = find_drives(options.drives, "test")
    plan = PlanKind(options.planner or ("driven" if options.plan else "none"))
    summary, misses, name = (
        _of_predictions(given, paths, plan, options) if given else _of_model(paths, plan, options)
    )
    print(as_text(summary), end="\n\n")
    write_text(figures, json.dumps(summary, indent=1) + "\n")
    title = f"{name} on {', '.join(path.name for path in options.drives[:3])}"
    title += ", which it was fitted to" * summary.get("seen_before", False)
    write_text(report, as_html(summary, list(filter(None, misses)), title))
    print(*summary["notes"], f"Wrote {figures} and {report}", sep="\n")


def _of_model(paths: list[Path], plan: PlanKind, options: Options) -> Report:
    model = model_of(options)
    calibration, file = Calibration.of(model, options.calibration)
    used = {
        "the model was trained on": TrainingRecord.of(model.folder).trained,
        "the calibration was fitted to": tuple(chain(*fitted_to(file).values())),
    }
    paths, notes, seen = unseen_drives(paths, used, "the figures are too good")
    notes += track_notes(paths, options)
    results = list(
        in_parallel(partial(measured, options, plan), paths, "evaluating", options.cluster)
    )
    summary = summarise(_joined(rows for rows, _ in results), calibration, options.coverage)
    summary |= {"seen_before": seen, "notes": notes}
    return summary, [miss for _, miss in results], model.folder.name


def _of_predictions(source: Path, paths: list[Path], plan: PlanKind, options: Options) -> Report:
    lines, notes = lines_by_drive(source, paths)
    notes += track_notes(paths, options)
    jobs = list(zip(paths, lines, strict=True))
    results = list(
        in_parallel(partial(measured_lines, options, plan), jobs, "evaluating", options.cluster)
    )
    summary = summarise_predictions(_joined(each.rows for each in results))
    summary |= {"predictions": totals(results), "notes": [*notes, *remarks(paths, results)]}
    return summary, [each.miss for each in results], source.name


def _joined(parts: Iterable[Outcomes | None]) -> Outcomes:
    if not (found := list(filter(None, parts))):
        raise InputError(TOO_SHORT)
    return Outcomes.join(found)
