import csv
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import CROSSING, STOPPED, Body
from track_files import HEADER, track_rows, write_csv

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive
from risk_tube_ros.drives.tracks import table
from risk_tube_ros.geometry.road_users import USUAL_SIZE, Kind
from risk_tube_ros.support.errors import InputError

ROWS = track_rows(CROSSING, STOPPED, seconds=1.5)


def opened(path, **settings):
    return open_drive(path, DriveSettings(**settings))


def numbers(drive):
    """All that the pipeline is given, less the stamps."""
    parts = [[*f.detections.boxes.flat, f.ego.speed, f.ego.position.real] for f in drive.frames()]
    return np.concatenate(parts)


def changed(name, change, who=None):
    at = HEADER.index(name)
    return [[*r[:at], change(r[at]), *r[at + 1 :]] if who in (None, r[1]) else r for r in ROWS]


def with_cell(line, name, value):
    rows = [list(row) for row in ROWS]
    rows[line - 2][HEADER.index(name)] = value
    return rows


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("tracks") / "clean.csv", ROWS)


@given(
    columns=st.permutations(range(len(HEADER) + 1)),
    rows=st.permutations(ROWS),
    delimiter=st.sampled_from(",;\t"),
    decimal_comma=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    case=st.sampled_from([str.lower, str.title]),
    title=st.sampled_from(["", "Drive 7, by night\n\n"]),
    remark=st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=9),
)
def test_the_way_a_file_is_saved_does_not_matter(
    clean, columns, rows, delimiter, decimal_comma, quoting, newline, encoding, case, title, remark
):
    def spelled(cell):
        comma = decimal_comma and delimiter != "," and isinstance(cell, float)
        return str(cell).replace(".", ",") if comma else cell

    lines = [[*map(case, HEADER), "remark"], *([*map(spelled, row), remark] for row in rows)]
    with (path := clean.with_name("saved.csv")).open("w", encoding=encoding, newline=newline) as f:
        f.write(title)
        writer = csv.writer(f, delimiter=delimiter, quoting=quoting, lineterminator="\r\n")
        writer.writerows([line[at] for at in columns] for line in lines)
        f.write(f"{delimiter * 9}\n\n")
    assert numbers(opened(path)).tolist() == numbers(opened(clean)).tolist()


@given(st.integers(0, 2000), st.integers(0, 30), st.text('0159.,;-e"\n\0 naf', max_size=6))
def test_a_damaged_file_is_refused_or_gives_finite_numbers(clean, at, lost, junk):
    text, path = clean.read_text(), clean.with_name("damaged.csv")
    path.write_text(text[:at] + junk + text[at + lost :])
    with suppress(InputError):
        assert np.isfinite(numbers(opened(path))).all()


def test_epoch_times_utm_coordinates_and_any_ids_change_nothing(clean, tmp_path):
    names = {"ego": "17", "1": "Fußgänger 1", "2": "a-b"}
    rows = [[t + 1.7e9, names[i], c, x + 691e3, y + 5334e3, *r] for t, i, c, x, y, *r in ROWS]
    drive = opened(write_csv(tmp_path / "utm.csv", rows), ego_id=17)
    assert numbers(drive) == pytest.approx(numbers(opened(clean)), abs=1e-3)
    assert [frame.stamp_ns for frame in drive.frames()][1] == 1_700_000_000_100_000_000


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (with_cell(7, "x", "nan"), "line 7: x is 'nan'"),
        (with_cell(7, "y", ""), "line 7: y is ''"),
        (with_cell(7, "width", "1.7 m"), "line 7: width is '1.7 m'"),
        (with_cell(7, "id", " "), "line 7: id is ''"),
        (with_cell(7, "x", "4,5"), "line 7: it has 10 columns"),
        (with_cell(7, "class", '"car'), "line 7: it has 3 columns"),
        (with_cell(6, "time", 0.0), "line 6: line 3 has the same time and id"),
        (changed("heading", lambda _: 90, "1"), "line 3: heading is '90': give radians"),
        (changed("heading", lambda _: 1.57), "line 2: the ego's heading is 1.57, but it moves"),
        (changed("time", lambda t: t * 1e3), "100 s apart.*in seconds"),
        (changed("time", lambda t: 1.7e18 + t * 1e9), "line 2: time.*in seconds"),
        (changed("time", lambda t: t + 9 * (t > 1)), "line 35: the ego has no row for 9.1 s"),
        (changed("x", lambda x: x * 100), "800 m/s"),
        (changed("height", lambda x: x * 100), "line 2: height is '150.0'"),
        ([[t, i, c, x / 1e5, y / 1e5, *r] for t, i, c, x, y, *r in ROWS], "not in degrees"),
        (changed("id", lambda _: "ego_vehicle", "ego"), "--ego-id, such as 'ego_vehicle'"),
        (ROWS[:3], "the ego's only row"),
        ([], "no rows"),
    ],
)
def test_a_mistake_is_refused_with_its_cause_and_line(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        opened(write_csv(tmp_path / "bad.csv", rows))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("heading", "yaw").encode(), "line 1: the header lacks heading"),
        (lambda text: text.replace("width", "x").encode(), "two columns are named x"),
        (lambda text: text.encode("utf-16"), "save it as UTF-8"),
        (lambda text: text.replace(",", ";").replace(".", ",", 20).encode(), "a decimal comma"),
        (lambda text: b"", "the header lacks time"),
    ],
)
def test_an_unreadable_file_says_why(clean, tmp_path, change, message):
    (path := tmp_path / "bad.csv").write_bytes(change(clean.read_text()))
    with pytest.raises(InputError, match=message):
        opened(path)


def test_input_past_a_limit_is_refused(tmp_path):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(table.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 64 MB"):
        opened(path)
    crowd = [Body("person", complex(9, n)) for n in range(2001)]
    with pytest.raises(InputError, match="over 2,000 objects"):
        opened(write_csv(path, track_rows(*crowd, seconds=0.1)))


def test_what_is_assumed_or_left_out_is_noted(clean, tmp_path):
    assert not opened(clean).notes
    names = "Pedestrian", "vehicle.bus.rigid", "scooter", "traffic_light"
    rows = track_rows(*(Body(name, complex(30, 5 * n)) for n, name in enumerate(names)))
    rows = [row[:6] for row in [*rows, rows[7]]]
    drive = opened(write_csv(tmp_path / "odd.csv", rows, HEADER[:6]))
    first = drive.truth().sightings[drive.truth().rows_at(0)]
    assert first.kinds.tolist() == [Kind.PERSON, Kind.BUS, Kind.UNKNOWN]
    assert first.sizes.tolist() == USUAL_SIZE[first.kinds].tolist()
    for words in "obstacles: 'scooter'", "out: 'traffic_light'", "repeat", "no length or width":
        assert any(words in note for note in drive.notes)


def test_one_heading_of_many_turns_among_others_is_not_taken_for_degrees(tmp_path):
    rows = track_rows(*(Body("car", 20 + 6 * n + 5j) for n in range(12)), seconds=0.5)
    at = HEADER.index("heading")
    wound = [[*r[:at], r[at] + 6 * np.pi * (r[1] == "3"), *r[at + 1 :]] for r in rows]
    assert wound != rows
    plain, other = (
        opened(write_csv(tmp_path / f"{n}.csv", r), box_noise=0)
        for n, r in enumerate([rows, wound])
    )
    assert numbers(other) == pytest.approx(numbers(plain), abs=0.01)
