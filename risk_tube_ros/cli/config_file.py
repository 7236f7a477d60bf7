"""The file that `--config` names."""

from pathlib import Path
from typing import Any

from risk_tube_ros.settings import NODE_SETTINGS
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import read_text


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a YAML file: a flat mapping, or a ROS parameter file."""
    import yaml

    try:
        content = yaml.safe_load(read_text(path)) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines like `camera_height: 1.6`")
    values = _our_parameters(content, "") if _is_ros_file(content) else content
    if not values:
        raise InputError(
            f"{path} has no settings for our nodes: write lines like `camera_height: 1.6`, "
            "or put its ros__parameters under `/**`"
        )
    return {str(name).lower().replace("-", "_"): value for name, value in values.items()}


def _is_ros_file(section: Any) -> bool:
    return isinstance(section, dict) and (
        "ros__parameters" in section or any(map(_is_ros_file, section.values()))
    )


def _our_parameters(section: dict[Any, Any], node: str) -> dict[Any, Any]:
    """Merge the parameters of our nodes and of wildcards, and leave other nodes' alone."""
    if "ros__parameters" in section:
        ours = node.rpartition("/")[2] in {*NODE_SETTINGS, "*", "**"}
        return dict(section["ros__parameters"] or {}) if ours else {}
    nested = (_our_parameters(v, str(name)) for name, v in section.items() if _is_ros_file(v))
    return {name: value for values in nested for name, value in values.items()}
