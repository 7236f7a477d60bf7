from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Annotated

from tabulate import tabulate

from risk_tube_ros.cli.options import POSITIONAL, PUBLISHING
from risk_tube_ros.conformal.buffer_zones import Group
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.conformal.tuning import COMFORT
from risk_tube_ros.drives.fingerprints import fingerprints
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, track_notes
from risk_tube_ros.drives.usage import TrainingRecord, fitted_to, record_fitting, unseen_drives
from risk_tube_ros.evaluation.calibrate import Scored, kept_beside, samples_of
from risk_tube_ros.evaluation.outcomes import Outcomes
from risk_tube_ros.evaluation.runs import model_of, scored
from risk_tube_ros.prediction.features import REVISION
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
    """The file to write. By default the model's own if its network has none yet, else
    ./calibration.json."""


def main(options: Options) -> None:
    if options.calibration and Calibration.load(options.calibration).outdated:
        print(f"{options.calibration} is from another release, so this starts without it.")
        options = options.model_copy(update={"calibration": None})
    model = model_of(options)
    own = model.folder / CALIBRATION
    calibrated = own.exists() and Calibration.load(own).model_hash == model.hash
    output = options.output or (Path(CALIBRATION) if calibrated else own)
    if not options.output and calibrated and output.exists():
        raise InputError(f"{output} exists: name it with -o to replace it, or name another file")
    refuse_overwriting(options.drives, [output])
    known = options.calibration or calibrated
    before = Calibration.of(model, options.calibration)[0] if known else None

    earlier, training = fitted_to(options.calibration or own), TrainingRecord.of(model.folder)
    used = {"the model was trained on": training.trained, "`evaluate` is to get": training.test}
    harm = "the coverage will be lower than it seems"
    paths, notes, _ = unseen_drives(find_drives(options.drives, "calibration"), used, harm)
    for note in *notes, *track_notes(paths, options):
        print(note)

    results: list[Scored] = []
    drives: dict[str, list[str]] = defaultdict(list)
    for at, parts in enumerate(in_parallel(partial(scored, options), paths, "scoring")):
        results += parts
        for origin in {each.origin for each in parts}:
            drives[origin] += fingerprints(paths[at])
    fitted, by_hindsight = samples_of(results), drives.keys() == {"hindsight"}
    if by_hindsight and before and before.outdated:
        raise InputError(
            f"hindsight can only widen {own}, which is from another release: add labelled drives, "
            "such as those of `risk-tube generate`"
        )

    needed, counts = tracks_needed(options.coverage), _risky_objects(results)
    if (total := sum(map(sum, counts.values()))) < needed:
        raise InputError(
            f"not enough data: the drives hold {total} risky objects, and a coverage of "
            f"{options.coverage} needs {needed}. Record more, in denser traffic"
        )
    samples = fitted + kept_beside(fitted, before.samples if before and not before.outdated else [])
    Calibration(model_hash=model.hash, revision=REVISION, samples=samples).save(output)
    if by_hindsight and before:  # which keeps the earlier calibration whole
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


def _risky_objects(results: list[Scored]) -> dict[str, list[int]]:
    """For each origin, the vehicles and the vulnerable road users."""
    counts = {}
    for origin in dict.fromkeys(each.origin for each in results):
        rows = Outcomes.join([each.rows for each in results if each.origin == origin])
        groups = Group.VEHICLE, Group.VULNERABLE
        counts[origin] = [rows[rows.groups == group].risky_objects for group in groups]
    return counts
