import shutil

import pytest
from scenes import PARKED, START, Body, bag_of, drive, lines

from risk_tube_ros.cli import events
from risk_tube_ros.drives.sources import recordings_in

pytestmark = pytest.mark.slow
NAME = "<b>slow & é.mcap"


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    (folder / "day 2").mkdir()
    bag_of(folder / NAME, drive(Body("car", 14 + 0j), speed=4, seconds=2))
    bag_of(folder / "calm.mcap", drive(PARKED, seconds=1))
    bag_of(folder / "day 2/fast.mcap", drive(Body("person", 30 + 0j), speed=13, seconds=2))
    return folder


def test_each_alert_is_one_event_and_the_report_has_the_worst_first(cli, recordings, tmp_path):
    cli("events", recordings, "-o", tmp_path / "e.jsonl", "--report", tmp_path / "e.html")
    slow, fast = lines((tmp_path / "e.jsonl").read_text())
    assert (slow["input"], slow["label"], fast["label"]) == (
        str(recordings / NAME),
        "car",
        "person",
    )
    frames = lines(cli("run", fast["input"]))
    alerts = [(f["stamp"], t["gap"]) for f in frames for t in f["tubes"] if t["alert"]]
    assert (fast["start"], fast["end"], fast["gap"]) == (alerts[0][0], *alerts[-1])
    assert slow["severity"] < 0.5 < fast["severity"]

    page = (tmp_path / "e.html").read_text()
    assert page.index("fast.mcap") < page.index("&lt;b&gt;slow &amp; é")
    assert page.count("data:image/jpeg") == 2
    assert len(list(tmp_path.iterdir())) == 2


def test_a_bad_file_stops_nothing_and_only_what_is_left_is_searched_again(
    command, recordings, tmp_path, monkeypatch
):
    def in_turn(work, paths, *_):
        for path in paths:
            if len(searched) == 2 and not interruptions:
                interruptions.append(path)
                raise KeyboardInterrupt
            searched.append(path.name)
            yield work(path)

    searched, interruptions, output = [], [], tmp_path / "e.jsonl"
    monkeypatch.setattr(events, "in_parallel", in_turn)
    (bad := shutil.copytree(recordings, tmp_path / "in") / "bad.mp4").write_text("no video")
    for ending in "130", "1 of 4 recordings could not be searched":
        with pytest.raises(SystemExit, match=ending):
            command("events", bad.parent, "-o", output)
    assert searched == ["bad.mp4", NAME, "bad.mp4", "calm.mcap", "fast.mcap"]
    assert len(lines(earlier := output.read_text())) == 2

    bad.unlink()
    command("events", bad.parent, "-o", output)
    assert len(searched) == 5 and output.read_text() == earlier


def test_thumbnails_and_links_back_are_no_recordings(tmp_path):
    for name in "a.MOV", "a.jpg", "notes.txt", ".hidden.mp4", "stills/1.png":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "stills/loop").symlink_to(tmp_path)
    assert list(recordings_in(tmp_path)) == [tmp_path / "a.MOV", tmp_path / "stills"]


def test_an_excerpt_keeps_its_stamps(cli, recordings):
    printed = cli("run", recordings / NAME, "--start", 0.3, "--end", 1.2, "--every", 3)
    assert [each["stamp"] - START for each in lines(printed)] == pytest.approx([0.3, 0.6, 0.9, 1.2])
    assert "none between --start" in cli("run", recordings / NAME, "--start", 9, fails=True)
