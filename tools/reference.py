"""Writes docs/settings.md from the settings' declarations: python -m tools.reference"""

from pathlib import Path

from pydantic.fields import FieldInfo

from risk_tube_ros import settings
from risk_tube_ros.cli.options import ClusterSettings
from risk_tube_ros.drives.excerpts import ExcerptSettings
from risk_tube_ros.drives.settings import DriveSettings

INTRODUCTION = """# Settings

Each setting is a ROS parameter (`camera_height`), a flag (`--camera-height`), and a line in a
`--config` file. That file is flat YAML or a ROS parameter file such as
[config/risk_tube.yaml](../config/risk_tube.yaml), and one file can serve all nodes. Flags override
it. *Live* settings can be changed with `ros2 param set`; the rest are read-only.
`risk-tube COMMAND --help` lists a command's own flags, and the settings that act on it.

`python -m tools.reference` writes this page.
"""
SECTIONS = [
    settings.ImageSettings,
    settings.VehicleSettings,
    settings.CorridorSettings,
    settings.InputSettings,
    settings.TubeSettings,
    settings.RiskNodeSettings,
    settings.DetectorSettings,
    settings.ProviderSettings,
    settings.ExtensionSettings,
    settings.GovernorSettings,
    DriveSettings,
    ExcerptSettings,
    ClusterSettings,
]


def row(name: str, field: FieldInfo) -> str:
    limits = [
        getattr(each, key)
        for each in field.metadata
        for key in ("ge", "gt", "le")
        if hasattr(each, key)
    ]
    default = "" if field.default is None else f"`{str(field.default).lower()}`"
    meaning = " ".join((field.description or "").split()) + " *Live.*" * (
        settings.LIVE in field.metadata
    )
    return f"| `{name}` | {default} | {' to '.join(map(str, sorted(limits)))} | {meaning} |\n"


def reference() -> str:
    page = INTRODUCTION
    for kind in SECTIONS:
        page += f"\n## {(kind.__doc__ or '').rstrip('.')}\n\n"
        page += "| Name | Default | Range | Meaning |\n|---|---|---|---|\n"
        page += "".join(row(name, kind.model_fields[name]) for name in kind.__annotations__)
    return page


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/settings.md").write_text(reference())
