"""Writes the tables of docs/results.md: `make results`.

    python -m benchmarks.results [NAME ...]

What stands between `<!-- benchmarks.NAME ARGUMENTS -->` and `<!-- end -->` is replaced by what that
module prints. An argument that starts with a $VARIABLE is a path to data. A block whose data is
missing is left as it is. So is one whose module fails, but then this command fails at its end.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Collection
from pathlib import Path

from risk_tube_ros.support.errors import InputError, exit_on_error
from risk_tube_ros.support.files import write_text

ROOT = Path(__file__).parents[1]
PAGE = Path("docs/results.md")
BLOCK = re.compile(r"^<!-- (benchmarks\.\w+(?: .*)?) -->\n(?:(?!<!--).*\n)*<!-- end -->$", re.M)


class MissingData(Exception):
    """The text says what is missing."""


def name_of(command: str) -> str:
    return command.split()[0].removeprefix("benchmarks.")


def commands_in(page: str, names: Collection[str] = ()) -> list[str]:
    """Those of the named modules, or all of them."""
    if stray := re.search(r"^<!--.*", BLOCK.sub("", page), re.M):
        raise InputError(
            f"`{stray[0]}` is not part of a block: put each table between "
            "`<!-- benchmarks.NAME ARGUMENTS -->` and `<!-- end -->`"
        )
    commands = list(dict.fromkeys(BLOCK.findall(page)))
    known = sorted(set(map(name_of, commands)))
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"there is no block {unknown[0]!r}: name some of {', '.join(known)}")
    return [each for each in commands if not names or name_of(each) in names]


def expanded(argument: str) -> str:
    """An argument that starts with a $VARIABLE as the absolute path of its data."""
    if not argument.startswith("$"):
        return argument
    variable, _, rest = argument[1:].partition("/")
    if not os.environ.get(variable):
        raise MissingData(f"${variable} is not set")
    if not (path := Path(os.environ[variable], rest).absolute()).exists():
        raise MissingData(f"there is no {path} ({argument})")
    return str(path)


def output_of(command: str, root: Path) -> str | None:
    """What the module prints. None if it fails or prints nothing."""
    arguments = [sys.executable, "-m", *map(expanded, shlex.split(command))]
    done = subprocess.run(arguments, cwd=root, stdout=subprocess.PIPE, encoding="utf-8")
    return None if done.returncode else done.stdout.strip() or None


def filled(page: str, command: str, output: str) -> str:
    block = f"<!-- {command} -->\n\n{output}\n\n<!-- end -->"
    return BLOCK.sub(lambda found: block if found[1] == command else found[0], page)


def update(root: Path, names: Collection[str] = ()) -> None:
    """The page is read anew and saved after each block, so it may be edited meanwhile."""
    path, failed = root / PAGE, []
    for command in commands_in(path.read_text("utf-8"), names):
        print(command, flush=True)
        began = time.monotonic()
        try:
            output = output_of(command, root)
        except MissingData as missing:
            print(f"Left as it is, since {missing}\n", flush=True)
            continue
        if output is None:
            failed.append(command)
            continue
        write_text(path, filled(path.read_text("utf-8"), command, output))
        print(f"\n{output}\n\nWritten after {time.monotonic() - began:.0f} s\n", flush=True)
    if failed:
        raise InputError(f"these failed, and their tables are old: {'; '.join(failed)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    with exit_on_error("results"):
        update(ROOT, parser.parse_args().names)


if __name__ == "__main__":
    main()
