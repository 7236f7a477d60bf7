"""Command-line flags from settings."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, get_origin

from pydantic.fields import FieldInfo

from risk_tube_ros.cli.config_file import read_config
from risk_tube_ros.settings import SettingsT, checked
from risk_tube_ros.support.errors import InputError

POSITIONAL = "is given without a flag"
ALIASES = {"output": ["-o"], "publish_all": ["--all"]}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}: see `{self.prog} --help`")


def parse(kind: type[SettingsT], program: str, arguments: Sequence[str]) -> SettingsT:
    """Flags override `--config`, which overrides the defaults."""
    parser = _Parser(
        program, description=kind.__doc__, argument_default=argparse.SUPPRESS, allow_abbrev=False
    )
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="Settings as YAML, or a ROS parameter file."
    )
    for owner in kind.__mro__:
        names = [
            name for name in vars(owner).get("__annotations__", ()) if name in kind.model_fields
        ]
        group = parser if owner is kind or not names else parser.add_argument_group(owner.__doc__)
        for name in names:
            _add(group, name, kind.model_fields[name])

    given, others = parser.parse_known_args(arguments)
    values = vars(given)
    if flags := [each for each in others if each.startswith("--") and each != "--"]:
        name = flags[0][2:].partition("=")[0].replace("-", "_")
        checked(kind, {name: None, **values})  # names the nearest setting
    if others:
        parser.error(f"{others[0]} is not one of its arguments")
    config = values.pop("config", None)
    return checked(kind, {**(read_config(config) if config else {}), **values})


def _add(parser: Any, name: str, field: FieldInfo) -> None:
    shown = not field.is_required() and field.default is not None and field.default is not False
    text = f"{field.description or ''}{f' Default: {field.default}.' * shown}".replace("%", "%%")
    flags = [*ALIASES.get(name, []), f"--{name.replace('_', '-')}"]
    if POSITIONAL in field.metadata:
        count = (
            "+" if get_origin(field.annotation) is tuple else None if field.is_required() else "?"
        )
        parser.add_argument(name, nargs=count, metavar=name.upper(), help=text)
    elif field.annotation is bool:
        parser.add_argument(*flags, dest=name, action=argparse.BooleanOptionalAction, help=text)
    else:
        parser.add_argument(*flags, dest=name, required=field.is_required(), help=text)
