import json
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from risk_tube_ros.cli.options import HEALTH, POSITIONAL
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, track_notes
from risk_tube_ros.drives.usage import TrainingRecord, fitted_to, unseen_drives
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.report import as_html, as_text
from risk_tube_ros.evaluation.runs import TOO_SHORT, measured, model_of
from risk_tube_ros.evaluation.summary import summarise
from risk_tube_ros.simulation.planners import PlanKind
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import refuse_overwriting, write_text
from risk_tube_ros.support.processes import in_parallel


class Options(DriveSettings):
    """Measure the whole pipeline on labelled drives. Those that the model was trained or
    calibrated on are left out, unless there are no others.

    Example: risk-tube evaluate drives --model mine -o report
    """

    IGNORED = HEALTH | {"publish_all"}
    drives: Annotated[tuple[Path, ...], POSITIONAL]
    """Drives, or folders of them."""
    output: Path = Path("evaluation.json")
    """The figures go into this name with .json, and the report into the same with .html."""
    plan: bool = False
    """Give the pipeline timed plans, as a planner would."""
    planner: Literal["driven", "planned", "naive"] | None = None
    """Which: the path that was really `driven`, which is the default; one that is `planned` late,
    anew and with errors; or the present motion continued, `naive`. Implies --plan."""


def main(options: Options) -> None:
    figures, report = options.output.with_suffix(".json"), options.output.with_suffix(".html")
    refuse_overwriting(options.drives, [figures, report])
    model = model_of(options)
    calibration, file = Calibration.of(model, options.calibration)
    used = {
        "the model was trained on": TrainingRecord.of(model.folder).trained,
        "the calibration was fitted to": tuple(chain(*fitted_to(file).values())),
    }
    harm = "the figures are too good"
    paths, notes, seen = unseen_drives(find_drives(options.drives, "test"), used, harm)
    notes += track_notes(paths, options)
    plan = PlanKind(options.planner or ("driven" if options.plan else "none"))
    results = list(in_parallel(partial(measured, options, plan), paths, "evaluating"))
    if not (parts := [rows for rows, _ in results if rows]):
        raise InputError(TOO_SHORT)

    summary = summarise(Outcomes.join(parts), calibration, options.coverage)
    summary |= {"seen_before": seen, "notes": notes}
    print(as_text(summary), end="\n\n")
    write_text(figures, json.dumps(summary, indent=1) + "\n")
    title = f"{model.folder.name} on {', '.join(path.name for path in options.drives[:3])}"
    title += ", which it was fitted to" * seen
    write_text(report, as_html(summary, [miss for _, miss in results if miss], title))
    print(*notes, f"Wrote {figures} and {report}", sep="\n")
