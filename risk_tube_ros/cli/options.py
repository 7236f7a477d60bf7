"""Command-line flags from settings."""

import argparse
from collections.abc import Sequence
from functools import partial
from inspect import cleandoc
from pathlib import Path
from typing import Any, NoReturn, get_args, get_origin

from pydantic.fields import FieldInfo

from risk_tube_ros.cli.config_file import read_config
from risk_tube_ros.settings import CorridorSettings, Settings, SettingsT, checked
from risk_tube_ros.support.errors import InputError

POSITIONAL = "is given without a flag"
ALIASES = {"output": ["-o"], "publish_all": ["--all"]}
CONFIG = "Settings as YAML, or a ROS parameter file. docs/settings.md lists them all."
# Settings by the stage that they act on, for the commands that lack that stage.
HEALTH = {"braking", "reaction_time", "detector_scale"}
PUBLISHING = HEALTH | {"online", "hold", "publish_all", "extension", "containment"}
SCORING = {"model", "calibration", "coverage", "camera_to_bumper"}
PREDICTING = {"phantoms", "vehicle_width", *CorridorSettings.model_fields}
TRACKING = {"speed", "max_boxes", "bonnet"}
DETECTING = {"detector", "provider", "min_score", "sky", "threads"}
NOT_READING = DETECTING | TRACKING | PREDICTING | SCORING | PUBLISHING | {"objects_topic"}


class ClusterSettings(Settings):
    """More than one machine."""

    cluster: str | None = None
    """The address of a Dask scheduler, whose workers then do the work. They need this package, and
    the same files at the same paths. By default this machine's cores do it."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}: see `{self.prog} --help`")


def parse(kind: type[SettingsT], program: str, arguments: Sequence[str]) -> SettingsT:
    """Flags override `--config`, which overrides the defaults.

    Every setting is accepted, so that one list can serve all commands. The help leaves out those
    in the command's IGNORED, which do not act on it.
    """
    parser = _Parser(
        program,
        description=cleandoc(kind.__doc__ or ""),
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=30),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    places, ignored = [], kind.IGNORED
    for owner in kind.__mro__:
        group = parser if owner is kind else parser.add_argument_group(_title(owner))
        for name in filter(kind.model_fields.get, vars(owner).get("__annotations__", ())):
            places += [_add(group, name, kind.model_fields[name], name in ignored)]
    parser.usage = " ".join(["%(prog)s", *filter(None, places), "[OPTION ...]"])
    parser.add_argument("--config", type=Path, metavar="FILE", help=CONFIG)

    given, others = parser.parse_known_args(arguments)
    values = vars(given)
    if flags := [each for each in others if each.startswith("--") and each != "--"]:
        name = flags[0][2:].partition("=")[0].replace("-", "_")
        checked(kind, {name: None, **values})  # names the nearest setting
    if others:
        parser.error(f"{others[0]} is not one of its arguments")
    config = values.pop("config", None)
    return checked(kind, {**(read_config(config) if config else {}), **values})


def _title(owner: type) -> str:
    return (owner.__doc__ or "").rstrip(".")


def _add(parser: Any, name: str, field: FieldInfo, hidden: bool) -> str:
    """Returns how the usage line shows it, if it does."""
    shown = not field.is_required() and field.default is not None and field.default is not False
    default = f" Default: {field.default}." * shown
    text = argparse.SUPPRESS if hidden else f"{field.description}{default}".replace("%", "%%")
    flags = [*ALIASES.get(name, []), f"--{name.replace('_', '-')}"]
    if POSITIONAL in field.metadata:
        several, required = get_origin(field.annotation) is tuple, field.is_required()
        count = "+" if several else None if required else "?"
        parser.add_argument(name, nargs=count, metavar=name.upper(), help=text)
        return f"{name.upper()}{'...' * several}" if required else f"[{name.upper()}]"
    if field.annotation is bool:
        parser.add_argument(*flags, dest=name, action=argparse.BooleanOptionalAction, help=text)
    else:
        value = "PATH" if Path in (field.annotation, *get_args(field.annotation)) else "X"
        parser.add_argument(
            *flags, dest=name, metavar=value, required=field.is_required(), help=text
        )
    return f"{flags[0]} {name.upper()}" * field.is_required()
