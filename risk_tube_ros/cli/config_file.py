"""The file that `--config` names: flat YAML, or a ROS parameter file.

A command stands for one of each of our nodes. Each gets the sections that match its name, as in
rcl: in the order of their first appearance, with the later winning, however specific they are.
"""

import logging
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from risk_tube_ros.settings import NODE_SETTINGS
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import read_text

Values = dict[str, Any]
Sections = dict[str, Values]  # by the node's full name, which may hold wildcards

PARAMETERS = "ros__parameters"
ROS_OWN = "qos_overrides", "start_type_description_service", "use_sim_time"
WILDCARDS = {"*": "/[^/]+", "**": "(/[^/]+)*"}
FIELDS = {node: set(kind.model_fields) for node, kind in NODE_SETTINGS.items()}
FIELDS["risk_tube_node"] -= {"provider"}  # the detector's counts, where it matters most
SETTINGS = set().union(*FIELDS.values())
PRECEDENCE = "risk_tube_node", "detector_node", "speed_governor_node"  # for a setting they share

log = logging.getLogger(__name__)


def read_config(path: Path) -> Values:
    """The settings in the file. Warns of any that it holds and that are left out."""
    content = _load(path) or {}
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines like `camera_height: 1.6`")
    sections: Sections = {}
    for name, parameters in _sections(content):
        sections.setdefault(name, {}).update(parameters)
    if not (values := _our_values(sections, path) if sections else _normalised(content)):
        raise InputError(
            f"{path} has no settings for our nodes: write lines like `camera_height: 1.6`, "
            "or put its ros__parameters under `/**`"
        )
    return values


def _load(path: Path) -> Any:
    """rcl merges the sections of a repeated key, where PyYAML would keep only the last."""
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            self.flatten_mapping(node)
            mapping: Values = {}
            for key, value in self.construct_pairs(node, deep=True):
                mapping = _merged(mapping, {str(key): value})
            return mapping

    try:
        return yaml.load(read_text(path), Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def _normalised(values: Values) -> Values:
    return {name.lower().replace("-", "_"): value for name, value in values.items()}


def _sections(content: Values, name: str = "") -> Iterator[tuple[str, Values]]:
    """Without ROS's own parameters, and the nulls that `ros2 param dump` writes for unset ones."""
    for key, inner in content.items():
        if key == PARAMETERS:
            given = _normalised(inner if isinstance(inner, dict) else {}).items()
            values = {k: v for k, v in given if v is not None and not k.startswith(ROS_OWN)}
            yield name or "/**", values
        elif isinstance(inner, dict):
            yield from _sections(inner, f"{name}/{key.strip('/')}".rstrip("/"))


def _our_values(sections: Sections, path: Path) -> Values:
    """Each setting from the node that uses it, or else from any of ours that is given it."""
    values = sections.get("/**", {}).copy()
    used: dict[str, tuple[str, Any]] = {}  # the node that decides each setting, and the value
    owners: dict[str, set[str]] = {name: set() for name in sections}  # the nodes that get each
    for node in reversed(PRECEDENCE):
        given: Sections = {}
        for instance in _instances(node, sections, path):
            for name in (name for name in sections if _matches(name, instance)):
                given.setdefault(instance, {}).update(sections[name])
                owners[name].add(node)
        _require_agreement(node, given, path)
        for each in given.values():
            values |= each
            used |= {key: (node, each[key]) for key in each if key in FIELDS[node]}
    values |= {key: value for key, (_, value) in used.items()}

    for name, section in sections.items():
        overridden = {key for key, (node, _) in used.items() if node in owners[name]}
        lost = [k for k in section if k in SETTINGS - overridden and section[k] != values.get(k)]
        if lost:
            cure = "put it under `/**` or risk_tube_node, if it should count"
            log.warning("%s: %s of %s is left out: %s", path, ", ".join(lost), name, cure)
    return values


def _instances(node: str, sections: Sections, path: Path) -> list[str]:
    """The full names under which the file expects this node to run."""
    names = [name for name in sections if _last(name) == node]
    if not names:
        names = [name for name in sections if _renamed(name, sections[name]) == node]
        for name in names:
            log.warning("%s: %s is taken for a renamed %s", path, name, node)
    wild = [n for n in sections if _last(n) in WILDCARDS and sections[n].keys() & FIELDS[node]]
    namespaces = [_namespace(name) for name in (*names, *wild) if "*" not in _namespace(name)]

    instances = []
    for name in names:
        places = (f"{namespace}/{_last(name)}" for namespace in namespaces if namespace)
        instances += [place for place in places if _matches(name, place)] or [name]
    for name in sorted(wild, key=len, reverse=True):  # the narrower first
        if not any(_matches(name, instance) for instance in instances):
            instances.append(name)
    return instances


def _renamed(name: str, section: Values) -> str | None:
    """Which of our nodes a section of another name is for, if it holds only our settings."""
    if _last(name) in {*FIELDS, *WILDCARDS} or not section or section.keys() - SETTINGS:
        return None
    return max(PRECEDENCE, key=lambda node: len(section.keys() & FIELDS[node]))


def _require_agreement(node: str, given: Sections, path: Path) -> None:
    """On everything but the state file, which no two nodes can share and no command reads."""
    for (one, ones), (other, others) in pairwise(given.items()):
        for key, field in NODE_SETTINGS[node].model_fields.items():
            default = field.default
            if key != "state_file" and ones.get(key, default) != others.get(key, default):
                raise InputError(
                    f"{path} holds several instances of {node}, and {one} and {other} disagree "
                    f"on {key}: give --config a file with only one of them"
                )


def _matches(pattern: str, name: str) -> bool:
    parts = (WILDCARDS.get(part, f"/{re.escape(part)}") for part in pattern.split("/")[1:])
    return bool(re.fullmatch("".join(parts), name))


def _namespace(name: str) -> str:
    return name.rpartition("/")[0]


def _last(name: str) -> str:
    return name.rpartition("/")[2]
