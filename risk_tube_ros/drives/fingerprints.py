"""Recognises a drive by its content, whatever its name and place."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from risk_tube_ros.drives.bag_files import REPAIRS
from risk_tube_ros.drives.kitti import kitti_root
from risk_tube_ros.drives.sources import located
from risk_tube_ros.support.files import files_in

END_BYTES = 1 << 20  # read at each end of a file, since a bag may be huge
SAMPLED_FILES = 32  # of a folder
KITTI_FOLDERS = "label_02", "oxts", "poses"


def fingerprints(path: Path) -> set[str]:
    """Two paths share a fingerprint if they share a recording.

    A bag has one for each of its files. A KITTI sequence is the same under every detector.
    """
    if not (path := located(path)).exists():
        return set()
    if root := kitti_root(path):
        own = (root / folder / f"{path.stem}.txt" for folder in KITTI_FOLDERS)
        path = next(filter(Path.is_file, own), path)
    if not path.is_dir():
        return {_hash([path])}
    if parts := files_in(path, {*REPAIRS, ".zstd"}):
        return {_hash([part]) for part in parts}
    files = sorted(each for each in path.rglob("[!.]*") if each.is_file())
    return {_hash(files[:: len(files) // SAMPLED_FILES + 1])}


def _hash(files: Iterable[Path]) -> str:
    hashed = hashlib.blake2b(digest_size=8)
    for path in files:
        size = path.stat().st_size
        with path.open("rb") as file:
            hashed.update(f"{size}:".encode() + file.read(END_BYTES))
            file.seek(max(size - END_BYTES, END_BYTES))
            hashed.update(file.read(END_BYTES))
    return hashed.hexdigest()
