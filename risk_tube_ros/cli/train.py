import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from risk_tube_ros.cli.options import POSITIONAL, PUBLISHING, SCORING
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import track_notes
from risk_tube_ros.drives.usage import TRAINING_RECORD, TrainingRecord, training_drives
from risk_tube_ros.prediction.model import Variant, model_folder
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import read_text, write_text
from risk_tube_ros.training.examples import examples_of

OPTIONS = "options.json"


class Options(DriveSettings):
    """Train a model. Drives without labels are labelled by hindsight. To resume an interrupted
    run, repeat its command.

    Example: risk-tube train my_drive.mcap --start-from kinematic -o mine
    """

    IGNORED = SCORING - {"camera_to_bumper"} | PUBLISHING
    drives: Annotated[tuple[Path, ...], POSITIONAL]
    """Drives, or folders of them. Of a folder of 20 or more without a split, a fifth is held out
    for `calibrate` and a fifth for `evaluate`."""
    output: Path
    """A new model folder."""
    variant: Variant = "kinematic"
    """`kinematic`, or `visual`, which needs drives with images."""
    start_from: str | None = None
    """A model to fine-tune, of either variant."""
    epochs: int = Field(12, ge=1)
    """Passes over the drives."""
    seed: int = Field(0, ge=0, lt=2**32)
    """For the first weights and the order of examples."""
    accelerator: str = "auto"
    """Lightning's: cpu, gpu or auto."""
    devices: int = Field(1, ge=1)
    """GPUs, or processes on the CPU, on each machine."""
    num_nodes: int = Field(1, ge=1)
    """Machines; start the command on each, as Lightning describes."""


def main(options: Options) -> None:
    output = options.output
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} exists: choose a new folder for the model")
    start = model_folder(options.start_from) if options.start_from else None
    (paths, notes, _), record = training_drives(options.drives, start)
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"there is no {missing[0]}: check the path")
    work = output.resolve().with_name(f"{output.resolve().name}.unfinished")
    if not _resumes(work, options):
        for note in *notes, *track_notes(paths, options):
            print(note)
        _claim(work, options, record)
    record = TrainingRecord.of(work)  # a resumed run goes on with the drives that it began with
    from risk_tube_ros.training.folders import train_model

    card = (
        f"# {output.resolve().name}\n\nA `{options.variant}` model for risk_tube_ros.\n\n"
        "| | |\n|---|---|\n"
        f"| Command | `{shlex.join(['risk-tube', *sys.argv[1:]])}` |\n"
        f"| Drives | {len(paths):,} |\n| Seed | {options.seed} |\n"
    )
    trainer = options.model_dump(include={"accelerator", "devices", "num_nodes"})
    examples = partial(examples_of, paths, options)
    recipe = options.variant, start, options.seed, examples, card
    if train_model(output, work, *recipe, max_epochs=options.epochs, **trainer):
        record.save(output / TRAINING_RECORD)
        print(
            f"Wrote {output}. Next: risk-tube calibrate DRIVES --model {shlex.quote(str(output))}"
        )


def _resumes(work: Path, options: Options) -> bool:
    """Resume only what the same command began."""
    begun = (work / "examples.npz").exists()
    if begun and read_text(work / OPTIONS) != _as_text(options):
        raise InputError(
            f"{work} holds an unfinished run with other options: repeat those, or delete it"
        )
    return begun


def _claim(work: Path, options: Options, record: TrainingRecord) -> None:
    work.mkdir(parents=True, exist_ok=True)
    write_text(work / OPTIONS, _as_text(options))
    record.save(work / TRAINING_RECORD)


def _as_text(options: Options) -> str:
    return options.model_dump_json(exclude={"accelerator"})
