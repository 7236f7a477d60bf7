"""Atomic writes, and JSON files that carry a format version."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from risk_tube_ros.support.errors import InputError

PACKAGE = Path(__file__).parents[1]
MAX_TEXT_BYTES = 256 << 20
StoredT = TypeVar("StoredT", bound="Stored")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, whose file or folder takes `path`'s place if the block succeeds."""
    if path.is_char_device() or path.is_fifo():  # /dev/stdout and the like cannot be replaced
        yield path
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: create the folder {path.parent} first")
    if path.is_dir() and any(path.iterdir()):
        raise InputError(f"{path} is a folder that is not empty: choose another name")
    folder = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    try:
        yield (scratch := folder / path.name)
        descriptor = os.open(scratch, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        scratch.replace(path)
    finally:
        shutil.rmtree(folder)


def refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """An output must be neither an input, nor an existing part of one, nor another output."""
    taken = [path.resolve() for path in inputs]
    for output in filter(None, outputs):
        own = output.resolve()
        ours = own.suffix in (".jsonl", ".webm", ".html")
        part = own.exists() and not ours and any(map(own.is_relative_to, taken))
        if own in taken or part:
            raise InputError(
                f"writing {output} would overwrite an input or another output: choose another name"
            )
        taken.append(own)


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Those with one of the suffixes, in the order of their numbers: 2.jpg comes before 10.jpg."""
    paths = (p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.name[0] != ".")
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(24), p.name.lower()))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"there is no file {path}: check the path")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB: split it")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Record(BaseModel):
    """Checked, immutable data."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, protected_namespaces=(), defer_build=True
    )


class Stored(Record):
    """A JSON file of ours. Raise FORMAT, and migrate in `load`, when its fields change."""

    FORMAT: ClassVar[int] = 1

    def save(self, path: Path) -> None:
        content = {"format": self.FORMAT, **self.model_dump(mode="json")}
        write_text(path, json.dumps(content) + "\n")

    @classmethod
    def load(cls: type[StoredT], path: Path) -> StoredT:
        try:
            content = dict(json.loads(read_text(path)))
            if content.pop("format") > cls.FORMAT:
                raise InputError(f"{path} comes from a newer release: upgrade risk_tube_ros")
            return cls.model_validate(content)
        except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
            raise InputError(
                f"{path} is damaged or is no {cls.__name__} file: restore it or make it again"
            ) from None
