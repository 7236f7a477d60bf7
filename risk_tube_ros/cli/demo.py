from pathlib import Path
from typing import Annotated

from risk_tube_ros.cli.options import POSITIONAL
from risk_tube_ros.drawing.video import video_file
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive
from risk_tube_ros.support.files import refuse_overwriting

LEGEND = (
    "/risk_tubes, with each tube's 8 half-seconds as [. clear  ? ambiguous  # risk] and its gap:"
)


class Options(DriveSettings):
    """Play a drive through both ROS 2 nodes, and print what a subscriber receives.

    Example: risk-tube demo clip.mp4 --fov 90 --video demo.webm
    """

    IGNORED = ("objects_topic",)
    input: Annotated[Path, POSITIONAL] = Path("sample")
    """Anything that `risk-tube run` takes."""
    video: Path = Path("demo.webm")
    """Where /risk_tubes/image is recorded."""


def main(options: Options) -> None:
    from risk_tube_ros.ros.demo import describe, through_the_nodes

    refuse_overwriting([options.input], [options.video])
    drive = open_drive(options.input, options, needs_images=True)
    print(LEGEND)
    with video_file(options.video) as draw:
        for tubes in through_the_nodes(drive, options, draw):
            print(describe(tubes), flush=True)
    print(f"The annotated video is {options.video}")
