"""The CSV of tracks: read, and checked for the mistakes that would give wrong labels silently."""

from difflib import get_close_matches
from math import degrees, tau
from pathlib import Path

import numpy as np

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.tracks.classes import labels_in
from risk_tube_ros.drives.tracks.table import Table, read_table
from risk_tube_ros.drives.tracks.timing import longest_gap, period_of
from risk_tube_ros.geometry.risk import STEP, Sightings
from risk_tube_ros.geometry.road_users import USUAL_SIZE, Kind
from risk_tube_ros.sensing.labels import OFF_THE_GROUND, kind_of
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.support.errors import InputError

COLUMNS = "time", "id", "class", "x", "y", "heading"
LARGEST = {"length": 200.0, "width": 20.0, "height": 20.0}  # m
LATEST = 9e9  # s; nanoseconds must fit into 64 bits
FARTHEST = 1e8  # m from the origin
LONGEST_PERIOD = 2.0  # s
WOUND_SHARE = 0.1  # of the tracks, at most, begin with a heading of over two turns
SMALLEST_SCENE = 0.2  # m; in degrees of latitude, that is 22 km
MOVING, FASTEST = 1.5, 120.0  # m/s
SIDEWAYS = 0.35  # rad between the ego's heading and its course, at the median


def read_track_file(
    path: Path, settings: DriveSettings, notes: set[str]
) -> tuple[Sightings, Sightings]:
    """The ego's rows, and the others'. Both are in order of id and then of time, with the ego's
    first position as the origin."""
    table = read_table(path, COLUMNS, list(LARGEST))
    values = table.numbers(("time", "x", "y", "heading"), list(LARGEST))
    table.refuse(np.abs(values["time"]) > LATEST, "time", "give it in seconds")
    for name in "x", "y":
        table.refuse(np.abs(values[name]) > FARTHEST, name, "give it in metres")
    names, ids = table.words("id")
    table.refuse((ids == 0) & (names[0] == ""), "id", "give each row its track's id")
    is_ego = ids == _ego_index(path, names, settings.ego_id)
    labels = labels_in(table, ~is_ego, settings.classes, notes)
    kinds = np.where(is_ego, Kind.CAR, np.fromiter(map(kind_of, labels), int))
    centres, sizes = values["x"] + 1j * values["y"], _sizes(table, values, kinds, notes)
    seen = Sightings(values["time"], ids, kinds, centres, values["heading"], sizes)

    rows = _without_repeats(table, seen, np.lexsort((seen.times, ids)), notes)
    _check_units(table, seen, rows)
    own = rows[is_ego[rows]]
    _check_times(table, seen.times[own], own, notes)
    _check_motion(table, seen[own], own, notes)
    centres -= centres[own[0]]
    kept = ~is_ego & np.array([label not in OFF_THE_GROUND for label in labels])
    return seen[own], seen[rows[kept[rows]]]


def _ego_index(path: Path, names: list[str], ego_id: str) -> int:
    for spelled in names, [name.lower() for name in names]:
        if ego_id in spelled:
            return spelled.index(ego_id)
    nearest = get_close_matches(ego_id, names[:1000], 1, 0)[0]
    raise InputError(
        f"{path} has no track with the id {ego_id!r}: "
        f"name the vehicle that carries the camera with --ego-id, such as {nearest[:40]!r}"
    )


def _sizes(table: Table, values: dict[str, Array], kinds: Array, notes: set[str]) -> Array:
    """Where a size is missing or 0, the usual one of the class."""
    for name, most in LARGEST.items():
        table.refuse((values[name] < 0) | (values[name] > most), name, f"give 0 to {most:g} metres")
    sizes = columns(*(values[name] for name in LARGEST))
    if lacking := [name for name in LARGEST if not (values[name] > 0).all()]:
        notes.add(f"where a row has no {' or '.join(lacking)}, its class's usual one was taken")
    return np.where(sizes > 0, sizes, USUAL_SIZE[kinds])


def _without_repeats(table: Table, seen: Sightings, order: Array, notes: set[str]) -> Array:
    """`order` less the rows that repeat another. Two different rows for one moment are refused."""
    rows = seen[order]
    again = (np.diff(rows.ids) == 0) & (np.diff(rows.times) == 0)
    if not again.any():
        return order
    same = (np.diff(np.column_stack(list(vars(rows).values())), axis=0) == 0).all(1)
    if len(clashes := np.flatnonzero(again & ~same)):
        first, second = order[clashes[0] :][:2]
        raise table.refusal(
            second,
            f"line {table.lines[first]} has the same time and id, with other values. "
            "Keep one, or write the times with more digits",
        )
    notes.add("rows that repeat another were left out")
    return order[np.append(True, ~again)]


def _check_units(table: Table, seen: Sightings, order: Array) -> None:
    firsts = order[np.diff(seen.ids[order], prepend=-1) > 0]
    starts = np.isin(np.arange(len(seen)), firsts)  # an unwrapped heading may grow from there
    wound = starts & (np.abs(seen.yaws) > 2 * tau)  # or begin there, in a cut from a longer drive
    if wound.sum() > WOUND_SHARE * len(firsts):
        table.refuse(wound, "heading", "give radians, not degrees")
    if len(firsts) > 1 and np.abs(seen.centres - seen.centres[0]).max() < SMALLEST_SCENE:
        raise InputError(
            f"{table.path} has all its tracks within {SMALLEST_SCENE} m: "
            "give x and y in metres, such as UTM's, not in degrees"
        )


def _check_times(table: Table, times: Array, rows: Array, notes: set[str]) -> None:
    if len(times) < 2:
        raise table.refusal(rows[0], "this is the ego's only row. Give it one for each moment")
    if (period := period_of(times)) > LONGEST_PERIOD:
        raise table.refusal(
            rows[1],
            f"the ego's rows are {period:g} s apart, and the limit is {LONGEST_PERIOD:g}. "
            "Give the time in seconds",
        )
    gaps = np.diff(times)
    if gaps.max() > longest_gap(period):
        fault = f"the ego has no row for {gaps.max():g} s before this one. Split the file there"
        raise table.refusal(rows[gaps.argmax() + 1], fault)
    if period > 1.5 * STEP:
        notes.add(f"the ego's rows are {period:g} s apart: check that time is not a frame number")


def _check_motion(table: Table, ego: Sightings, rows: Array, notes: set[str]) -> None:
    """The ego must move as fast as a vehicle can, and the way that it points."""
    stride = min(max(round(STEP / period_of(ego.times)), 1), len(ego) - 1)
    ego, rows = ego[::stride], rows[::stride]
    velocities = np.diff(ego.centres) / np.diff(ego.times)
    speeds, headings = np.abs(velocities), np.exp(1j * ego.yaws)
    if speeds.max() > FASTEST:
        fault = f"the ego gets here at {speeds.max():.0f} m/s. Give positions in m and times in s"
        raise table.refusal(rows[speeds.argmax() + 1], fault)
    if len(moving := np.flatnonzero(speeds > MOVING)) < 2:
        return
    slips = np.abs(np.angle(velocities * (headings[1:] + headings[:-1]).conj()))[moving]
    if np.median(sideways := np.minimum(slips, tau / 2 - slips)) > SIDEWAYS:
        at = moving[(sideways > SIDEWAYS).argmax()]
        course = np.angle(velocities[at])
        raise table.refusal(
            rows[at],
            f"the ego's heading is {ego.yaws[at]:g}, but it moves toward {course:.2f} "
            f"({degrees(course):.0f} degrees). Give headings in radians, from x toward y",
        )
    if np.median(slips) > tau / 4:
        notes.add("the ego mostly drives backward: check its heading")
