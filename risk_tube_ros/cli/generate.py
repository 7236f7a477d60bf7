from functools import partial
from pathlib import Path

from pydantic import Field

from risk_tube_ros.cli.options import ClusterSettings
from risk_tube_ros.drives.generated import save_generated
from risk_tube_ros.drives.sources import SPLITS, split_of
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.support.files import replacing
from risk_tube_ros.support.processes import in_parallel


class Options(ClusterSettings):
    """Generate drives of 10 s, split 8:1:1 into train/, calibration/ and test/.

    Example: risk-tube generate -o drives --drives 400
    """

    output: Path
    """A new folder."""
    drives: int = Field(4000, ge=10)
    """How many."""
    seed: int = Field(0, ge=0)
    """The same seed gives the same drives."""


def main(options: Options) -> None:
    with replacing(options.output) as folder:
        for split in SPLITS:
            (folder / split).mkdir(parents=True)
        write = partial(_write, folder, options.seed)
        list(in_parallel(write, range(options.drives), "generating", options.cluster))
    print(f"Wrote {options.drives} drives to {options.output}")


def _write(folder: Path, seed: int, index: int) -> None:
    path = folder / split_of(index) / f"{seed}-{index:05}.npz"
    save_generated(generated_drive([seed, index]), path)
