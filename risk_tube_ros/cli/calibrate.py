from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Annotated

from tabulate import tabulate

from risk_tube_ros.cli.options import POSITIONAL, PUBLISHING
from risk_tube_ros.conformal.buffer_zones import Group
from risk_tube_ros.conformal.calibration import Calibration, Sample, cell_name
from risk_tube_ros.conformal.tuning import COMFORT
from risk_tube_ros.drives.fingerprints import fingerprints
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, track_notes
from risk_tube_ros.drives.usage import TrainingRecord, fitted_to, record_fitting, unseen_drives
from risk_tube_ros.evaluation.calibrate import combine
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_named, scored
from risk_tube_ros.prediction.model import CALIBRATION
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import refuse_overwriting
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.support.quantile import tracks_needed


class Options(DriveSettings):
    """Fit a model's buffer zones to drives that it was not trained on. A recording without labels
    needs odometry: it is labelled by hindsight, and can only widen the model's own zones.

    Example: risk-tube calibrate my_drive.mcap --config my_vehicle.yaml -o my_calibration.json
    """

    IGNORED = PUBLISHING
    drives: Annotated[tuple[Path, ...], POSITIONAL]
    """Drives, or folders of them."""
    output: Path | None = None
    """The file to write. By default the model's own if it has none, else ./calibration.json."""


def main(options: Options) -> None:
    model = model_named(options.model)
    own = model.folder / CALIBRATION
    output = options.output or (Path(CALIBRATION) if own.exists() else own)
    if not options.output and output.exists():
        raise InputError(f"{output} exists: name it with -o to replace it, or name another file")
    refuse_overwriting(options.drives, [output])
    known = options.calibration or own.exists()
    before = Calibration.of(model, options.calibration)[0].samples if known else []

    earlier, training = fitted_to(options.calibration or own), TrainingRecord.of(model.folder)
    used = {"the model was trained on": training.trained, "`evaluate` is to get": training.test}
    harm = "the coverage will be lower than it seems"
    paths, notes, _ = unseen_drives(find_drives(options.drives, "calibration"), used, harm)
    for note in *notes, *track_notes(paths, options):
        print(note)

    outcomes: dict[str, list[Outcomes]] = defaultdict(list)
    drives: dict[str, list[str]] = defaultdict(list)
    for at, (origin, parts) in enumerate(in_parallel(partial(scored, options), paths, "scoring")):
        outcomes[origin] += parts
        drives[origin] += fingerprints(paths[at])
    fitted, kept = combine({o: Outcomes.join(each) for o, each in outcomes.items() if each}, before)

    needed, plain = tracks_needed(options.coverage), [s for s in fitted if not s.planned] or fitted
    counts = {
        s.origin: [_tracks(s, group) for group in (Group.VEHICLE, Group.VULNERABLE)] for s in plain
    }
    if (total := sum(map(sum, counts.values()))) < needed:
        raise InputError(
            f"not enough data: the drives hold {total} risky objects, and a coverage of "
            f"{options.coverage} needs {needed}. Record more, in denser traffic"
        )
    Calibration(model_hash=model.hash, samples=[*fitted, *kept]).save(output)
    if outcomes.keys() == {"hindsight"}:  # which keeps the earlier calibration whole
        for origin, each in earlier.items():
            drives[origin] += each
    record_fitting(output, drives)

    headers = "Risky objects", "vehicles", "people and two-wheelers"
    print(tabulate([(origin, *row) for origin, row in counts.items()], headers))
    ample, verdict = COMFORT * needed, "enough data"
    if min(map(sum, zip(*counts.values(), strict=True))) < ample:
        verdict = f"little data: {ample} of each would give steadier, narrower zones"
    use = "" if output == own else "; give it as the setting `calibration`"
    print(f"That is {verdict}. Wrote {output}{use}.")


def _tracks(sample: Sample, group: Group) -> int:
    tail = sample.lower.get(cell_name(None, group))
    return tail.tracks if tail else 0
