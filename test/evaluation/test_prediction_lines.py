import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk_tube_ros.evaluation.predictions import files, lines
from risk_tube_ros.evaluation.predictions.files import lines_by_drive
from risk_tube_ros.evaluation.predictions.lines import read_lines
from risk_tube_ros.geometry.risk import hull
from risk_tube_ros.support.errors import InputError

TUBE = {"box": [10, 20, 30, 60], "start": 0.5, "end": 2.0}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=8) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=8,
)


def line(stamp=1.0, drive=None, **tube):
    return json.dumps({"stamp": stamp, "drive": drive, "tubes": [TUBE | tube]}) + "\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lines") / "mine.jsonl"

    def call(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return list(read_lines(path))

    return call


@pytest.mark.parametrize(
    ("tube", "states"),
    [
        ({}, "02220000"),
        ({"start": 0.7, "end": 1.7}, "02200000"),
        ({"start": 3, "end": 9}, "00000022"),
        ({"start": None, "end": None}, "00000000"),
        ({"states": ["clear", "ambiguous", "risk", 1, 0, 0, 0, 0]}, "01210000"),
        ({"states": [0, 2, 0, 2, 0, 0, 0, 0]}, "02120000"),
    ],
)
def test_the_states_of_a_tube_by_hand(read, tube, states):
    assert "".join(map(str, read(line(**tube))[0].tubes["states"][0])) == states


@given(st.lists(st.lists(st.integers(0, 2), min_size=8, max_size=8), max_size=4), st.floats(0, 2e9))
def test_any_states_are_read_back_with_their_holes_filled(read, states, stamp):
    tubes = [{"box": TUBE["box"], "states": each} for each in states]
    (got,) = read(json.dumps({"stamp": stamp, "tubes": tubes}))
    expected = np.reshape(states, (-1, 8))
    assert got.stamp == stamp
    assert np.array_equal(got.tubes["states"], np.maximum(expected, hull(expected > 0)))


@pytest.mark.parametrize("key", [*TUBE, "states", "scores", "phantom", "id", "stamp", "drive"])
@given(value=JSON)
def test_any_value_is_read_or_refused_by_its_line(read, key, value):
    try:
        _, got = read(line() + line(**{key: value}))
    except InputError as error:
        assert "mine.jsonl, line 2: " in str(error)
    else:
        assert np.isfinite([got.stamp, *got.tubes["box"][0]]).all()


@given(st.integers(1, len(line()) - 2))
def test_a_file_that_is_cut_within_a_line_is_refused(read, length):
    with pytest.raises(InputError, match="line 2: each line must be one JSON object"):
        read(line() + line()[:length])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"stamp": 2}', "tubes: Field required"),
        ('{"stamp": 2, "tubes": null}', "tubes: .* valid array"),
        ('{"stamp": 2, "tubes": [], "step": 0.1}', "its step is 0.1"),
        ('{"stamp": 2, "tubes": [{"box": [1, 2, 3, 4]}]}', r"tubes\[0\]: give start and end"),
        (line(stamp=float("nan")), "stamp: .* finite"),
        (line(box=[600, 300, 40, 30]), ".* not x, y, width, height"),
        (line(end=None), ".* give both start and end"),
        (line(start=500, end=2000), ".* in seconds after the stamp"),
        (line(scores=[0.5]), r"tubes\[0\].scores: .* at least 8"),
        (line(states=[2] * 8), ".* its states do not span its start and end"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(read, text, message):
    with pytest.raises(InputError, match=rf"mine\.jsonl, line 3: {message}"):
        read(line() + "\n" + text)


def test_boxes_as_shares_of_the_image_are_refused(read):
    with pytest.raises(InputError, match="give them in pixels"):
        read(line(box=[0.1, 0.2, 0.3, 0.6]))


def test_files_as_windows_saves_them(read):
    text = line(1) + line(2)
    saved = read(text.replace("\n", "\r\n") + " \r\n", "utf-8-sig")
    assert [(each.stamp, each.tubes.tobytes()) for each in saved] == [
        (each.stamp, each.tubes.tobytes()) for each in read(text)
    ]
    with pytest.raises(InputError, match="line 1: it is UTF-16"):
        read(text, "utf-16")


def test_the_limits(read, tmp_path, monkeypatch):
    (path := tmp_path / "long.jsonl").write_text(line() * 3)
    monkeypatch.setattr(files, "MAX_LINES", 2)
    with pytest.raises(InputError, match="over the limit of 2 lines"):
        lines_by_drive(path, [Path("a.npz")])
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 20)
    with pytest.raises(InputError, match="line 1: it is over the limit"):
        read(line())


DRIVES = [Path("day/a.mcap"), Path("night/a.mcap"), Path("night/b.mcap")]


def test_lines_find_their_drive_by_a_key_or_by_their_file(tmp_path):
    (tmp_path / "day").mkdir()
    (tmp_path / "day/a.jsonl").write_text(line(1))
    (tmp_path / "rest.jsonl").write_text(line(2, "b") + line(3, "night/a.mcap") + line(4, "c"))
    found, (note,) = lines_by_drive(tmp_path, DRIVES)
    assert [[each.stamp for each in own] for own in found] == [[1], [3], [2]]
    assert "Left out the lines for 'c'" in note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (line(), "line 1 does not say which of the 3 drives"),
        (line(drive="a"), "line 1: the name 'a' fits day/a.mcap and night/a.mcap"),
        (line(drive="b") + line(drive="b.mcap"), "line 2 names night/b.mcap in a second way"),
        (line(drive="c"), "for none of the drives"),
        ("\n", "holds no lines"),
    ],
)
def test_a_drive_is_never_guessed(tmp_path, text, message):
    (path := tmp_path / "mine.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        lines_by_drive(path, DRIVES)
