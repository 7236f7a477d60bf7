import shutil
import sqlite3

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import write, write_kitti, write_mcr
from rosbags.convert import convert
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from scenes import CROSSING, STOPPED, TOPICS, bag_of, drive, run

from risk_tube_ros.drives.footage import pictures_in
from risk_tube_ros.drives.pickles import read_plain_pickle
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import SAMPLE, open_drive
from risk_tube_ros.drives.tables import number_rows
from risk_tube_ros.geometry.risk import Category
from risk_tube_ros.sensing.compose import messages_of
from risk_tube_ros.sensing.definitions import typestore
from risk_tube_ros.support.errors import InputError

FRAMES = drive(CROSSING, STOPPED, seconds=1.5)


def read(path, **settings):
    return list(open_drive(path, DriveSettings(**settings)).frames())


def written(path, frames=FRAMES, plugin=StoragePlugin.SQLITE3, compression=None, order=1):
    bag, connections = Writer(path, version=8, storage_plugin=plugin), {}
    if compression:
        bag.set_compression(compression, CompressionFormat.ZSTD)
    with bag:
        for frame in frames:
            for delay, (role, kind, data) in enumerate(list(messages_of(frame))[::order]):
                if role not in connections:
                    connections[role] = bag.add_connection(
                        TOPICS[role], kind, typestore=typestore()
                    )
                bag.write(connections[role], frame.stamp_ns + delay * 10**6, data)
    return path


def from_humble(path):
    with sqlite3.connect(next(written(path).glob("*.db3"))) as database:
        database.execute("DELETE FROM message_definitions")
    return path


def from_ros1(path):
    convert(
        [written(path)],
        path.with_suffix(".bag"),
        None,
        None,
        None,
        "file",
        None,
        None,
        (),
        (),
        (),
        (),
    )
    return path.with_suffix(".bag")


def split_in_two(path):
    second = next(written(path.with_name("second"), FRAMES[7:]).glob("*.db3"))
    shutil.copy(second, written(path, FRAMES[:7]))
    metadata = path / "metadata.yaml"
    metadata.write_text(
        metadata.read_text().replace("  - bag.db3\n", "  - bag.db3\n  - second.db3\n")
    )
    return path


BAGS = {
    "mcap folder": lambda path: bag_of(path, FRAMES),
    "mcap file": lambda path: next(bag_of(path, FRAMES).glob("*.mcap")),
    "sqlite3 file": lambda path: next(written(path).glob("*.db3")),
    "compressed files": lambda path: written(path, compression=CompressionMode.FILE),
    "compressed messages": lambda path: written(path, compression=CompressionMode.MESSAGE),
    "detections first": lambda path: written(path, order=-1),
    "Humble": from_humble,
    "ROS 1": from_ros1,
    "split": split_in_two,
}


@pytest.mark.parametrize("form", BAGS)
def test_every_form_of_bag_gives_the_same_tubes(make_pipeline, tmp_path, form):
    assert run(make_pipeline(), read(BAGS[form](tmp_path / "bag"))) == run(make_pipeline(), FRAMES)


def test_output_never_depends_on_later_frames(make_pipeline, tmp_path):
    frames = drive(CROSSING, STOPPED._replace(velocity=6), seconds=9)
    whole, cut = (
        run(make_pipeline(), read(bag_of(tmp_path / str(n), frames[:n]))) for n in (90, 73)
    )
    assert whole[:73] == cut


def test_a_bag_that_was_cut_short_is_refused_with_its_cure(tmp_path):
    (tmp_path / "cut.mcap").write_bytes(SAMPLE.read_bytes()[:500_000])
    with pytest.raises(InputError, match=r"mcap recover \S*cut\.mcap"):
        read(tmp_path / "cut.mcap")


def test_the_sample_drive_is_small_and_labelled():
    sample = open_drive(SAMPLE, DriveSettings())
    person = sample.truth().hidden[sample.truth().sightings.ids == 1]
    assert SAMPLE.stat().st_size < 6e6
    assert sample.length == 150
    assert person[:20].all() and not person[45]


def test_pictures_are_in_the_order_of_their_numbers_and_a_damaged_one_says_so(tmp_path):
    for name in "10.PNG", "9.jpg":
        cv2.imwrite(str(tmp_path / name), np.zeros((20, 30, 3), np.uint8))
    (tmp_path / "11.jpg").write_text("no picture")
    assert [path.name for path in pictures_in(tmp_path)] == ["9.jpg", "10.PNG", "11.jpg"]
    frames = read(tmp_path, fps=4)
    assert [frame.stamp for frame in frames] == [0, 0.25, 0.5]
    assert "11.jpg cannot be decoded" in frames[2].fault


@pytest.mark.parametrize("newline", ["\n", "\r\n\r\n"])
def test_kitti_in_its_official_form(tmp_path, newline):
    sequence = open_drive(write_kitti(tmp_path, newline), DriveSettings())
    first, *_, last = sequence.frames()
    assert (first.camera.fx, first.camera.above_ground, first.ego.speed) == (700, 1.65, 10)
    assert first.ego.position == pytest.approx(1j, abs=1e-3)  # the camera is 1 m ahead of the IMU
    assert last.ego.position - first.ego.position == pytest.approx(4j, abs=0.01)
    assert sequence.truth().sightings.centres == pytest.approx([2 + 21j] * 5, abs=0.01)


def test_kitti_counts_what_lies_past_its_last_pose(tmp_path):
    images = write_kitti(tmp_path, "\n")
    assert not open_drive(images, DriveSettings()).notes
    oxts = tmp_path / "oxts/0004.txt"
    oxts.write_bytes(b"\n".join(oxts.read_bytes().splitlines()[:3]))
    sequence = open_drive(images, DriveSettings())
    sequence.truth()
    assert sorted(note.partition(":")[0] for note in sequence.notes) == [
        "2 frames have no odometry",
        "2 labels were left out",
    ]
    write(boxes := tmp_path / "det/mine/Car/0004.txt", "0,1,1,9,9,1\n7,1,1,9,9,1")
    assert "3 frames were left out" in open_drive(boxes, DriveSettings()).notes.pop()


@given(st.text("0123456789.e-, \nnaif#x", max_size=30))
def test_a_table_is_read_or_refused_with_its_line(tmp_path, text):
    (tmp_path / "table.txt").write_text(text)
    try:
        table = number_rows(tmp_path / "table.txt", 2)
    except InputError as error:
        assert "table.txt, line" in str(error)
    else:
        assert np.isfinite(table).all()


def test_stored_boxes_that_are_all_missing_are_no_clear_road(tmp_path):
    write_kitti(tmp_path, "\n")
    write(tmp_path / "det/mine/Car/0004.txt", "")
    with pytest.raises(InputError, match="hold no boxes"):
        read(tmp_path / "det/mine/Car/0004.txt")


def test_mcr_keeps_its_labels_categories_and_phantoms(make_pipeline, tmp_path):
    scenario = open_drive(write_mcr(tmp_path / "one"), DriveSettings())
    frames, given = list(scenario.frames()), scenario.truth().given
    assert (frames[3].stamp, frames[3].ego.speed) == (1.5, pytest.approx(4))
    assert frames[3].detections.labels.tolist() == ["car", "person"]
    assert {key: category for key, (_, category) in given[frames[3].stamp_ns].items()} == {
        8: Category.COLLISION,
        9: Category.OCCLUSION,
    }
    pipeline = make_pipeline()
    run(pipeline, frames[:4])
    tracks = pipeline.decision.window.now.tracks
    assert tracks.boxes[tracks.phantom] == pytest.approx(frames[3].phantoms[9][None])


def test_a_pickle_that_holds_more_than_data_is_refused(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "bad.npy", {"vehicles": Payload()}, allow_pickle=True)
    with pytest.raises(InputError, match="only plain data"):
        read_plain_pickle(tmp_path / "bad.npy")
    assert not (tmp_path / "ran").exists()
