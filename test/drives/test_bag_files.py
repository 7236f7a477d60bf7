import re
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pictures import PICTURE
from rosbags import rosbag1
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from risk_tube_ros.drives.bag_files import messages_in, topics_in
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, open_drive
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.convert import detections_of, stamp_of
from risk_tube_ros.sensing.definitions import foxy_typestore, typestore
from risk_tube_ros.sensing.frame import NANO, Detections
from risk_tube_ros.sensing.images import decode_image
from risk_tube_ros.support.errors import InputError

CLIPS = Path(__file__).parent / "clips"
MS = NANO // 1000
TIMES = [1_700_000_000 * NANO + 100 * MS * index for index in range(30)]
CAR = Detections.of([[10, 20, 50, 60]], [0.9], ["car"])


def blank(kind, store=None, **fields):
    """A message of zeros, but for `fields`."""
    store, kind = store or typestore(), re.sub("/(msg/)?", "/msg/", kind)
    for name, (form, detail) in store.fielddefs[kind][1]:
        if name in fields:
            continue
        if form.name == "NAME":
            fields[name] = blank(detail, store)
        elif form.name == "BASE":
            fields[name] = "" if detail[0] == "string" else 0
        else:
            (inner, base), length = detail
            fields[name] = np.zeros(length, base[0]) if inner.name == "BASE" else []
    return store.types[kind](**fields)


def image(stamp):
    return compose.image(stamp, PICTURE[:4, :4])


def stamped(kind, stamp, **fields):
    return blank(kind, header=image(stamp).header, **fields)


def written(path, records, plugin=StoragePlugin.MCAP, store=None):
    store, connections = store or typestore(), {}
    with Writer(path, version=8, storage_plugin=plugin) as bag:
        for topic, time, message in sorted(records, key=lambda record: record[1]):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, kind, typestore=store)
            bag.write(connections[topic], time, store.serialize_cdr(message, kind))
    return path


def without_definitions(path, records, store=None):
    written(path, records, StoragePlugin.SQLITE3, store)
    with sqlite3.connect(next(path.glob("*.db3"))) as database:
        database.execute("DELETE FROM message_definitions")
    return path


def read(path):
    held, notes = {topic: [] for topic in topics_in(path)}, set()
    for topic, _, message in messages_in(path, held, notes):
        held[topic].append(message)
    return held, " ".join(notes)


def stamps(messages):
    return list(map(stamp_of, messages))


def test_foxys_detections(tmp_path):
    store = foxy_typestore()
    centre = blank("geometry_msgs/Pose2D", store, x=30, y=40)
    car = blank(
        "vision_msgs/Detection2D",
        store,
        results=[blank("vision_msgs/ObjectHypothesisWithPose", store, id="car", score=0.9)],
        bbox=blank("vision_msgs/BoundingBox2D", store, center=centre, size_x=40, size_y=40),
    )
    arrays = [blank("vision_msgs/Detection2DArray", store, detections=[car] * n) for n in range(4)]
    records = [("/boxes", time, each) for time, each in zip(TIMES, arrays, strict=False)]
    held, _ = read(without_definitions(tmp_path / "bag", records, store))
    for count, found in enumerate(map(detections_of, held["/boxes"])):
        assert found.boxes.tolist() == CAR.boxes.tolist() * count
        assert found.labels.tolist() == ["car"] * count


def test_other_sensors_need_no_definitions_and_latched_topics_no_stamps(tmp_path):
    kinds = "sensor_msgs/PointCloud2", "sensor_msgs/Imu", "geometry_msgs/TwistStamped"
    mounting = blank("tf2_msgs/TFMessage", transforms=[blank("geometry_msgs/TransformStamped")])
    records = [(f"/{kind}", time, stamped(kind, time - MS)) for kind in kinds for time in TIMES]
    records += [("/tf_static", TIMES[0], mounting), ("/plan", TIMES[0], blank("nav_msgs/Path"))]
    held, notes = read(without_definitions(tmp_path / "bag", records))
    assert all(stamps(held[f"/{kind}"]) == [time - MS for time in TIMES] for kind in kinds)
    assert (stamps(held["/tf_static"][0].transforms + held["/plan"]), notes) == ([0, 0], "")


def test_ros_1s_first_type_for_transforms(tmp_path):
    store, kind = get_typestore(Stores.ROS1_NOETIC), "tf/msg/tfMessage"
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    link = blank("geometry_msgs/TransformStamped", store, child_frame_id="camera")
    data = store.serialize_ros1(blank(kind, store, transforms=[link]), kind)
    with rosbag1.Writer(tmp_path / "old.bag") as bag:
        bag.write(bag.add_connection("/tf", kind, typestore=store), TIMES[0], data)
    assert read(tmp_path / "old.bag")[0]["/tf"][0].transforms[0].child_frame_id == "camera"


@pytest.fixture
def split(tmp_path):
    """Parts 9, 10 and 11 of a recording, without a metadata.yaml."""
    (folder := tmp_path / "drive").mkdir()
    for part in range(3):
        records = [("/image", time, image(time)) for time in TIMES[part * 10 :][:10]]
        bag = written(tmp_path / f"drive_{part + 9}", records)
        shutil.move(next(bag.glob("*.mcap")), folder)
    return folder


def with_metadata(folder):
    text = (folder.parent / "drive_9/metadata.yaml").read_text()
    files = "".join(f"  - drive_{part}.mcap\n" for part in (9, 10, 11))
    (folder / "metadata.yaml").write_text(text.replace("  - drive_9.mcap\n", files))


def test_a_folder_without_metadata_is_one_drive_to_run_and_several_to_train_on(split):
    drive = open_drive(split, DriveSettings())
    assert ([frame.stamp_ns for frame in drive.frames()], drive.length) == (TIMES, 30)
    assert "3 files were read as one drive" in " ".join(drive.notes)
    assert len(find_drives([split], "train")) == 3
    (split / "drive_9.mcap").rename(split / "other.mcap")
    with pytest.raises(InputError, match="holds 3 drives"):
        open_drive(split, DriveSettings())


def test_compressed_parts_are_not_skipped_in_silence(split):
    (split / "drive_9.mcap").rename(split / "drive_9.mcap.zstd")
    with pytest.raises(InputError, match="zstd -d"):
        open_drive(split, DriveSettings())


@pytest.mark.parametrize("metadata", [False, True])
@pytest.mark.parametrize("damage", [lambda d: d[:-99], lambda d: d.replace(b"bgr8", b"\xff" * 4)])
def test_the_damaged_file_of_a_split_bag_is_named(split, metadata, damage):
    if metadata:
        with_metadata(split)
    (split / "drive_11.mcap").write_bytes(damage((split / "drive_11.mcap").read_bytes()))
    with pytest.raises(InputError, match=r"mcap recover \S*drive_11\.mcap"):
        read(split)


def test_damaged_metadata_is_not_blamed_on_a_file(split):
    (split / "metadata.yaml").touch()
    with pytest.raises(InputError, match="ros2 bag reindex"):
        read(split)


@pytest.mark.parametrize("stamp", [0, 5 * NANO])
@pytest.mark.parametrize(("delay", "stride"), [(30, 1), (140, 1), (-1, 1), (60, 3)])
def test_unstamped_detections_get_the_time_of_their_image(tmp_path, stamp, delay, stride):
    records = [("/image", time, image(stamp)) for time in TIMES]
    records += [("/boxes", t + delay * MS, compose.detections(stamp, CAR)) for t in TIMES[::stride]]
    held, notes = read(written(tmp_path / "bag", records))
    assert (stamps(held["/image"]), stamps(held["/boxes"])) == (TIMES, TIMES[::stride])
    assert "/boxes, /image had no usable stamps" in notes


def test_unstamped_images_join_a_simulators_clock(tmp_path):
    simulated = [NANO + (time - TIMES[0]) // 4 for time in TIMES]
    records = [("/image", time, image(0)) for time in TIMES]
    for time, stamp in zip(TIMES, simulated, strict=True):
        records.append(("/odom", time, stamped("nav_msgs/Odometry", stamp)))
    held, _ = read(written(tmp_path / "bag", records))
    assert stamps(held["/image"]) == stamps(held["/odom"]) == simulated


def test_stamps_that_stall_later_are_left_for_the_status_to_report(tmp_path):
    own = [min(time, TIMES[9]) for time in TIMES]
    records = [("/image", time, image(stamp)) for time, stamp in zip(TIMES, own, strict=True)]
    held, notes = read(written(tmp_path / "bag", records))
    assert (stamps(held["/image"]), notes) == (own, "")


def packets(codec):
    delimiter = rb"(?=\x00\x00\x00\x01[\x09\x46])"
    parts = re.split(delimiter, (CLIPS / f"stream.{codec}").read_bytes())[1:]
    return [np.frombuffer(part, np.uint8) for part in parts]


def as_image(stamp, codec, data):
    return stamped("sensor_msgs/CompressedImage", stamp, format=codec, data=data)


def as_ffmpeg(stamp, codec, data):
    kind = "ffmpeg_image_transport_msgs/FFMPEGPacket"
    return stamped(kind, stamp, encoding=codec.replace("h", "libx"), data=data)


def as_foxglove(stamp, codec, data):
    time = image(stamp).header.stamp
    return blank("foxglove_msgs/CompressedVideo", timestamp=time, format=codec, data=data)


def numbers(images):
    return [round((decode_image(each)[-8:, -8:].mean() - 19) / 6) for each in images]


@pytest.mark.parametrize("wrap", [as_image, as_ffmpeg, as_foxglove])
@pytest.mark.parametrize("codec", ["h264", "h265"])
@pytest.mark.parametrize(("start", "first"), [(0, 0), (4, 10)])
def test_video_packets_come_as_images_with_their_stamps(tmp_path, wrap, codec, start, first):
    pairs = zip(TIMES, packets(codec), strict=True)
    records = [("/video", time, wrap(time, codec, data)) for time, data in pairs]
    held, notes = read(written(tmp_path / "bag", records[start:]))
    assert (numbers(held["/video"]), stamps(held["/video"])) == ([*range(first, 30)], TIMES[first:])
    assert notes == ("6 video packets on /video gave no picture" if start else "")


def test_a_damaged_video_packet_does_not_shift_later_stamps(tmp_path):
    messages = [as_image(t, "h264", data) for t, data in zip(TIMES, packets("h264"), strict=True)]
    messages[8] = replace(messages[8], data=messages[8].data[:6])
    held, notes = read(written(tmp_path / "bag", [("/video", stamp_of(m), m) for m in messages]))
    assert (numbers(held["/video"][9:]), stamps(held["/video"][9:])) == (
        [*range(10, 30)],
        TIMES[10:],
    )
    assert "1 video packets" in notes


def test_video_without_a_key_frame_is_refused_with_the_cure(tmp_path):
    records = [("/video", t, as_image(t, "h264", packets("h264")[3])) for t in TIMES]
    with pytest.raises(InputError, match="republish"):
        decode_image(read(written(tmp_path / "bag", records))[0]["/video"][0])
