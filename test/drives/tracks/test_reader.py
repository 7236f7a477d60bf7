import json
from dataclasses import replace

import numpy as np
import pytest
from layouts import write
from scenes import CAMERA, CROSSING, PARKED, STOPPED, Body, drive, lines, real_tubes
from track_files import EGO_SIZE, track_rows, write_csv

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import find_drives, open_drive
from risk_tube_ros.geometry.boxes import iou
from risk_tube_ros.geometry.risk import true_risks
from risk_tube_ros.geometry.road_users import LABELS
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.support.errors import InputError

BOX_HEADER = ["time", "class", "x1", "y1", "x2", "y2", "score"]
LENS = {"fov": 80, "image_width": 1280, "image_height": 720}


@pytest.fixture
def opened(tmp_path):
    return lambda rows, **settings: open_drive(
        write_csv(tmp_path / "drive.csv", rows), DriveSettings(**settings)
    )


def boxes_of(frames):
    return np.concatenate([frame.detections.boxes for frame in frames])


def box_rows(frames):
    found = ((frame.stamp, frame.detections) for frame in frames)
    return [[t, d.labels[n], *d.boxes[n], d.scores[n]] for t, d in found for n in range(len(d))]


def test_without_noise_the_boxes_are_those_of_the_camera_in_the_settings(opened):
    camera = replace(CAMERA, above_ground=2.5, pitch=np.radians(5), yaw=np.radians(10), left=0.4)
    mounting = {"camera_height": 2.5, "camera_pitch": 5, "camera_yaw": 10, "camera_y": 0.4}
    got = opened(track_rows(STOPPED, PARKED, seconds=1), fov=80, box_noise=0, **mounting)
    expected = drive(STOPPED, PARKED, seconds=1.1, camera=camera)
    assert boxes_of(got.frames()) == pytest.approx(boxes_of(expected), abs=0.01)


def test_hidden_distant_and_unseen_objects_get_no_box(opened):
    others = Body("person", 30 + 0j), Body("car", 140 + 50j), Body("car", -20 + 0j)
    got = opened(track_rows(Body("truck", 20 + 0j), *others), box_noise=0)
    assert next(got.frames()).detections.labels.tolist() == ["truck"]
    truth, rows = got.truth(), got.truth().rows_at(0)
    assert truth.hidden[rows].tolist() == [False, True, False, True]
    assert np.isfinite(truth.boxes[rows, 0]).tolist() == [True, True, True, False]


def test_the_noise_is_repeatable_and_grows_with_its_setting(opened):
    rows = track_rows(Body("car", 20 + 0j, 8), seconds=30)

    def overlaps(noise):
        got = opened(rows, box_noise=noise)
        pairs = zip(got.truth().boxes, got.frames(), strict=True)
        return np.concatenate([iou(true, frame.detections.boxes) for true, frame in pairs])

    assert overlaps(0) == pytest.approx(np.ones(301))
    assert overlaps(1).tolist() == overlaps(1).tolist()
    assert 0.5 < overlaps(3).mean() < 0.85 < overlaps(1).mean() < 0.96
    assert 270 < len(overlaps(1)) < 301


@pytest.mark.parametrize("rate", [2, 10, 25, 200])
def test_speed_and_yaw_rate_hold_up_to_jitter_and_use_only_the_past(opened, rate):
    times = np.arange(8 * rate) / rate
    jitter = np.random.default_rng(0).normal(0, 0.03, (3, len(times)))
    places = 40 * np.exp(0.25j * times) + jitter[0] + 1j * jitter[1]  # 10 m/s
    yaws = np.angle(1j * np.exp(0.25j * times)) + jitter[2] / 10
    poses = zip(times, places, yaws, strict=True)
    rows = [[time, "ego", "car", at.real, at.imag, yaw, *EGO_SIZE] for time, at, yaw in poses]
    egos = [frame.ego for frame in opened(rows).frames()]
    assert [ego.speed for ego in egos] == pytest.approx([10] * len(egos), abs=0.35)
    assert [ego.yaw_rate for ego in egos] == pytest.approx([0.25] * len(egos), abs=0.035)
    early = [frame.ego.speed for frame in opened(rows[: 3 * rate]).frames()]
    assert early == pytest.approx([ego.speed for ego in egos[: len(early)]])


def test_short_gaps_are_bridged_and_tracks_may_have_their_own_clock(opened):
    rows = track_rows(CROSSING, seconds=6)
    rows = [row for row in rows if row[1] == "ego" or not (1 < row[0] < 1.8 or 3 < row[0] < 5)]
    late = [[row[0] + 0.03 * (row[1] != "ego"), *row[1:]] for row in rows]
    seen = opened(late).truth().sightings
    assert np.round(seen.times * 10).tolist() == [*range(1, 31), *range(51, 61)]
    assert seen.centres == pytest.approx(CROSSING.start + CROSSING.velocity * (seen.times - 0.03))


def test_a_crossing_between_two_rows_of_a_slow_file_is_a_risk(opened):
    truth = opened(track_rows(Body("car", 8 - 25j, 20j), speed=0, seconds=6, rate=2)).truth()
    (steps,) = true_risks(truth.ego, truth.sightings, 0, DriveSettings()).values()
    assert np.flatnonzero(steps).tolist() == [2]


@pytest.mark.parametrize("bumper", [0.5, 2.5])
def test_the_camera_sits_behind_the_bumper_and_positions_count_from_the_centre(
    cli, tmp_path, bumper
):
    path = write_csv(tmp_path / "drive.csv", track_rows(Body("car", 10 + 0j), speed=0))
    record = lines(cli("run", path, "--box-noise", 0, "--camera-to-bumper", bumper))[-1]
    (tube,) = real_tubes(record)
    assert record["status"] == "ok"
    assert tube["position"][0] == pytest.approx(10, abs=0.3)
    truth = open_drive(path, DriveSettings(camera_to_bumper=bumper)).truth()
    assert truth.ego.positions[0] + bumper == EGO_SIZE[0] / 2


@pytest.mark.parametrize("rate", [5, 10, 30])
def test_a_users_boxes_are_used_at_their_own_rate(opened, tmp_path, rate):
    own = drive(STOPPED, seconds=3, rate=rate, start=0)
    kept = own[2:5] + own[7:-2]
    write_csv(tmp_path / "drive.boxes.csv", box_rows(kept)[::-1], BOX_HEADER)
    got = opened(track_rows(STOPPED, PARKED), **LENS)
    frames = list(got.frames())
    assert [f.stamp for f in frames[:-1]] == pytest.approx([f.stamp for f in own], abs=1e-4)
    assert [len(frame.detections) for frame in frames[:8]] == [0, 0, 1, 1, 1, 0, 0, 1]
    assert boxes_of(frames).tolist() == boxes_of(kept).tolist()
    assert not got.notes
    wrong = " ".join(opened(track_rows(STOPPED), fov=30).notes)
    assert "most boxes lie on no track" in wrong and "set image_width" in wrong


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([0.1, "car", 600, 300, 40, 30, 0.9], "line 2: x2 is '40'.*not a size"),
        ([0.1, "car", 0.4, 0.4, 0.5, 0.5, 0.9], "give pixels"),
        ([0.1, "car", 600, 300, 640, 330, 90], "line 2: score is '90'"),
        ([1.7e9, "car", 600, 300, 640, 330, 0.9], "use the tracks' clock"),
    ],
)
def test_mistaken_boxes_are_refused(opened, tmp_path, row, message):
    write_csv(tmp_path / "drive.boxes.csv", [row], BOX_HEADER)
    with pytest.raises(InputError, match=message):
        opened(track_rows(STOPPED))


def test_a_folders_drives_are_its_tracks_and_not_its_other_tables(tmp_path):
    tracks = write_csv(tmp_path / "set/a.csv", track_rows(STOPPED))
    boxes = write_csv(tmp_path / "set/a.boxes.csv", [], BOX_HEADER)
    assert find_drives([tracks.parent], "test") == find_drives([boxes, tracks], "test") == [tracks]
    write(tmp_path / "images/0.png", np.zeros((16, 16, 3), np.uint8))
    images = write_csv(tmp_path / "images/stamps.csv", [[0]], ["time"]).parent
    assert find_drives([images], "test") == [images]


def test_a_generated_scenario_keeps_its_labels_through_evaluate(cli, tmp_path):
    source, settings, risky = generated_drive([900, 3]).truth(), DriveSettings(), set()
    ego, seen = source.ego, source.sightings
    poses = zip(ego.times, ego.positions, ego.yaws, strict=True)
    rows = [[time, "ego", "car", at.real, at.imag, yaw, *EGO_SIZE] for time, at, yaw in poses]
    for time, key, kind, at, yaw, size in zip(*vars(seen).values(), strict=True):
        rows.append([time, f"{key:03}", LABELS[kind], at.real, at.imag, yaw, *size])
    path = write_csv(tmp_path / "set/drive.csv", rows)

    truth = open_drive(path, DriveSettings(box_noise=0)).truth()
    wrong = total = 0
    for now in ego.times[(ego.times > 0.99) & (ego.times < 12.11)]:
        expected, got = (true_risks(t.ego, t.sightings, now, settings) for t in (source, truth))
        for key in expected.keys() | {key + 1 for key in got}:
            wrong += np.logical_xor(expected.get(key, False), got.get(key - 1, False)).sum()
        total += sum(map(np.sum, expected.values()))
        at = truth.rows_at(now)
        risky |= expected.keys() & set(truth.sightings.ids[at][~truth.hidden[at]] + 1)
    assert total > 100 and wrong <= total / 100

    cli("evaluate", path.parent, "--box-noise", 0, "-o", tmp_path / "report")
    summary = json.loads((tmp_path / "report.json").read_text())
    assert summary["risky_objects"] == len(risky) > 0
    assert summary["overall"]["coverage"]["value"] > 0.8
