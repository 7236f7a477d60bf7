from dataclasses import replace

import pytest
from scenes import CROSSING, bag_of, drive

from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive
from risk_tube_ros.sensing.compose import header, make, messages_of, serialised
from risk_tube_ros.sensing.findings import Verdict
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.turn_signal import REPORTS, TurnSignal

VALUES = {"L": 1, "R": -1, "0": 0, "2": 2}
LETTERS = {1: "L", -1: "R", 0: "0", None: "?"}


def report(value, kind=REPORTS[0]):
    return make(kind.replace("/msg", ""), header(0, "").stamp, value)


def heard(sent, signal=None, start=1000):
    """One letter for each frame at 10 Hz. A dot is a frame without a message."""
    signal, letters = signal or TurnSignal(), ""
    for tick, letter in enumerate(sent):
        if letter != ".":
            signal.add(make("std_msgs/Int8", VALUES[letter]))
        letters += LETTERS[signal.at(start * NANO + tick * (NANO // 10 + 1))]
    return letters


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        pytest.param("..00LLRR", "??00LLRR", id="follows at once"),
        pytest.param("LLL0000000" * 3 + "000", "L" * 31 + "00", id="a slow lamp"),
        pytest.param("R..0.." * 4 + "." * 30, "R" * 29 + "0" * 25, id="a lamp on change"),
        pytest.param("0LLLL" + "." * 12 + "0", "0" + "L" * 13 + "???" + "0", id="goes silent"),
        pytest.param("0.L" + "." * 300, "00" + "L" * 301, id="on change"),
        pytest.param("LL" + "." * 50, "L" * 52, id="a latched one is heard twice"),
        pytest.param("LR" * 9 + "0" * 20 + "L", "LR" + "0" * 36 + "L", id="hazard lights"),
        pytest.param("L0...R0..." * 4, "LLLLLRRRRR" + "0" * 30, id="lamps out of step"),
        pytest.param("002LL0", "00????", id="another numbering"),
    ],
)
def test_what_the_frames_get(sent, expected):
    assert heard(sent) == expected


def test_a_slow_heartbeat_gets_three_of_its_periods():
    letters = heard(("L" + "." * 19) * 4 + "." * 45)
    assert letters.startswith("L" * 120) and letters.endswith("????")


def test_silence_is_still_noticed_after_time_has_started_again():
    heard("LLLLL", signal := TurnSignal())
    assert heard("." * 12, signal, start=5) == "L" * 10 + "??"
    assert "silent" in next(signal.findings()).text


def test_a_value_out_of_range_is_named_and_a_new_publisher_is_trusted():
    heard("2L", signal := TurnSignal())
    (finding,) = signal.findings()
    assert finding.verdict is Verdict.PROBLEM
    assert "a value was 2: give 1 (left), -1 (right)" in finding.text
    signal.set_published(False)
    assert heard(".L.", signal) == "?LL"
    signal.set_published(False)
    assert heard(".", signal) == "?"


def test_a_report_out_of_range_is_unknown_only_until_the_next():
    signal, sides = TurnSignal(), []
    for second, value in enumerate([0, 1, 2, 7, 3]):
        signal.add(report(value))
        sides.append(signal.at(second * NANO))
    assert sides == [None, 0, 1, None, -1]
    assert "a report was 7" in next(signal.findings()).text


def signals(path, **settings):
    return [frame.turn_signal for frame in open_drive(path, DriveSettings(**settings)).frames()]


def test_a_drives_signal_survives_a_bag(tmp_path):
    sides = [None, 0, 0, 1, 1, -1]
    frames = zip(drive(CROSSING, seconds=0.6), sides, strict=True)
    bag = bag_of(tmp_path / "bag", [replace(frame, turn_signal=side) for frame, side in frames])
    assert signals(bag) == sides


def bag_with(path, topic, message):
    frames = drive(CROSSING, seconds=0.2)
    messages = [(frames[0].stamp_ns - NANO, serialised("signal", message))]
    messages += [(frame.stamp_ns, each) for frame in frames for each in messages_of(frame)]
    write_bag(path, iter(messages), {"signal": topic})
    return path


@pytest.mark.parametrize("kind", REPORTS)
def test_autowares_report_is_found_by_type(tmp_path, kind):
    assert signals(bag_with(tmp_path / "bag", "/vehicle/status/x", report(3, kind))) == [-1, -1]


def test_an_int8_is_taken_only_by_its_name_or_the_setting(tmp_path):
    one = make("std_msgs/Int8", 1)
    assert signals(bag_with(tmp_path / "named", "/car/turn_signal", one)) == [1, 1]
    assert signals(other := bag_with(tmp_path / "other", "/gear", one)) == [None, None]
    assert signals(other, turn_signal_topic="gear") == [1, 1]
