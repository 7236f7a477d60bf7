"""The class column of a CSV, as our labels."""

import numpy as np

from risk_tube_ros.drives.tracks.table import Table
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.sensing.labels import OFF_THE_GROUND, UNKNOWN, kind_of, label_of
from risk_tube_ros.support.arrays import Array

LISTED = 5  # classes that a note names


def labels_in(table: Table, rows: Array, classes: str | None, notes: set[str]) -> Array:
    """Each row's label. Notes the classes of `rows` that are not read as road users."""
    names, index = table.words("class")
    labels = [label_of(name, classes) for name in names]
    used = {names[at]: labels[at] for at in np.unique(index[rows])}
    hanging = [name for name, label in used.items() if label in OFF_THE_GROUND]
    strange = [name for name, label in used.items() if kind_of(label) is Kind.UNKNOWN]
    strange = [name for name in strange if name not in hanging and name.lower() != UNKNOWN]
    if hanging:
        notes.add(f"classes that are not on the ground were left out: {_listed(hanging)}")
    if strange:
        known = ", ".join(kind.name.lower() for kind in Kind if kind is not Kind.UNKNOWN)
        notes.add(f"classes that count as unknown obstacles: {_listed(strange)} (known: {known})")
    if not classes and any(name.isdecimal() for name in used):
        notes.add("class numbers were read as COCO's: set classes")
    return np.array(labels, object)[index]


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:LISTED]) + ", ..." * (len(names) > LISTED)
