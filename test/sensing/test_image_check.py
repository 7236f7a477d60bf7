"""The image check, on the sample drive's pictures with each fault and each harmless change."""

from dataclasses import replace
from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest
from detectors import constant_detector, table
from scenes import STOPPED, TOPICS, bag_of, drive, lines

from benchmarks.image_faults import (
    ACROSS,
    DOWN,
    FAULTS,
    HARMLESS,
    SIZE,
    faults,
    filmed,
    real_clips,
    reports,
    shrunk,
    stopping,
)
from risk_tube_ros.detection.framing import Framing
from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import SAMPLE, open_drive, with_detections
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.health.status import Reason
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.convert import report_of
from risk_tube_ros.sensing.frame import NANO, Frame, ImageFault, ImageReport
from risk_tube_ros.sensing.image_check import ImageCheck

CAMERA = Camera.from_fov(768, 320, 80)


@cache
def street():
    frames = islice(open_drive(SAMPLE, DriveSettings()).frames(), 100)
    return [shrunk(frame.image()) for frame in frames]


def encoded(pictures, path):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, SIZE)
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return [frame.image() for frame in open_drive(path, DriveSettings()).frames()]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_within_a_second_and_ends_with_its_cause(name):
    fault, spoil = FAULTS[name]
    scenes = [*street()[:10], *map(spoil, street()[10:30]), *street()[30:40]]
    found = faults(filmed(scenes, noise=4), 8)
    assert not any(found[:12] + found[35:])
    assert set(found[17:30]) == {fault}


@pytest.mark.parametrize("size", [(320, 240), (1920, 1080)])
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_from_the_start_is_found_at_once_at_any_resolution(name, size):
    fault, spoil = FAULTS[name]
    assert faults([cv2.resize(filmed([spoil(street()[0])])[0], size)]) == [fault]


@pytest.mark.parametrize("light", [1, 0.5, 0.25])
def test_tape_is_found_however_dark_the_rest_is(light):
    fault, tape = FAULTS["tape"]
    assert faults(filmed([tape(street()[0] * light)])) == [fault]


@pytest.mark.parametrize("speed", [None, 8])
@pytest.mark.parametrize("name", HARMLESS)
def test_hard_light_is_no_fault(name, speed):
    assert not any(faults(filmed(map(HARMLESS[name], street()[:30]), noise=3), speed))


def test_an_empty_road_is_no_fault_though_it_never_changes():
    lines_ = np.abs(np.abs(ACROSS - 0.5) - 0.6 * (DOWN - 0.45)) < 0.02 * (DOWN - 0.4)
    road = np.where(DOWN < 0.45, 200, np.where(lines_, 220, 80))
    assert not any(faults(filmed([road] * 30), 20))


def test_a_flash_is_no_fault():
    flash = [np.full_like(street()[0], 255)] * 3
    assert not any(faults([*street()[:10], *flash, *street()[13:20]], 8))


@pytest.mark.parametrize("speed", [None, 8])
@pytest.mark.parametrize("again", [False, True])
def test_a_freeze_while_driving_is_found(speed, again, tmp_path):
    pictures = [*street()[:15], *[street()[15]] * 25, *street()[40:45]]
    found = faults(encoded(pictures, tmp_path / "frozen.mp4") if again else pictures, speed)
    assert not any(found[:20] + found[42:])
    assert set(found[24:40]) == {ImageFault.FROZEN}


def test_a_freeze_at_a_standstill_is_found_when_the_noise_ends():
    waiting = filmed([street()[0]] * 15)
    found = faults(waiting + waiting[-1:] * 15, 0)
    assert not any(found[:18])
    assert set(found[23:]) == {ImageFault.FROZEN}


@pytest.mark.parametrize("odometry", [False, True])
@pytest.mark.parametrize("camera", ["noisy", "codec", "simulated"])
def test_a_wait_at_a_red_light_is_no_freeze(camera, odometry, tmp_path):
    pictures, speeds = stopping(street()[0])
    if camera != "simulated":
        pictures = filmed(pictures, noise=1)
    if camera == "codec":
        pictures = encoded(pictures, tmp_path / "waiting.mp4")
    assert not any(faults(pictures, speeds if odometry else None))


@pytest.mark.parametrize("rate", [10, 30])
def test_a_camera_that_repeats_each_picture_is_not_frozen(rate):
    pictures = [each for each in filmed(street()[:20]) for _ in range(4)]
    assert not any(faults(pictures, 8, rate) + faults(pictures, None, rate))


def test_only_a_few_images_a_second_are_decoded():
    check, looks = ImageCheck(), []
    for n in range(60):
        check.update(n * NANO // 30, lambda n=n: looks.append(n) or street()[n], None)
    assert len(looks) == 10


def test_a_bonnet_is_found_while_driving_and_only_then():
    bonnet = DOWN > 0.85 + 0.3 * (ACROSS - 0.5) ** 2
    seen = filmed(np.where(bonnet, [140, 120, 110] + 0.1 * each[::-1], each) for each in street())
    assert reports(seen, 8)[-1].bonnet == pytest.approx(0.15, abs=0.02)
    assert not any(report.bonnet for report in reports(seen, 0) + reports(street(), 8))


def test_the_detectors_scale_is_that_of_the_road_and_not_of_the_sky():
    assert Framing.letterboxed((1920, 1080), (640, 640)).scale == pytest.approx(1 / 3)
    framing = Framing.squeezed((1920, 1080), 300_000, 0.35)
    top, bottom = framing.to_input(np.array([[0.0, 600, 0, 700]]))[0, 1::2]
    assert framing.scale == pytest.approx((bottom - top) / 100)


def test_a_covered_video_is_reported_with_our_detectors_scale(tmp_path):
    encoded([*street()[:10], *filmed([street()[0] * 0] * 10)], tmp_path / "covered.mp4")
    settings = DriveSettings(detector=constant_detector(tmp_path / "yolo.onnx", table("v8")))
    clip = with_detections(open_drive(tmp_path / "covered.mp4", settings), settings, remember=True)
    for _ in range(2):
        first, *_, last = (frame.report for frame in clip.frames())
        assert (first.fault, last.fault) == (ImageFault.NONE, ImageFault.COVERED)
        assert last.detector_scale == pytest.approx(640 / SIZE[0], abs=0.01)


def test_a_bag_with_another_detectors_boxes_is_checked(cli, tmp_path):
    pictures = street()[:10] + street()[10:11] * 15
    frames = drive(STOPPED, seconds=2.5, camera=CAMERA.resized(*SIZE))
    frames = [replace(frame, image=each.view) for frame, each in zip(frames, pictures, strict=True)]
    records = lines(cli("run", bag_of(tmp_path / "bag", frames, jpeg_quality=80)))
    assert {record["status"] for record in records[:10]} == {"ok"}
    assert all(record["reasons"] & Reason.CAMERA_FROZEN for record in records[18:])


def test_a_bags_reports_count_until_they_are_old(tmp_path):
    sent = ImageReport(ImageFault.FOGGED, 0.5, 0.125)

    def messages():
        for n, frame in enumerate(drive(STOPPED)):
            report = compose.serialised("report", compose.report(frame.stamp_ns, sent))
            for each in *[report] * (n < 10), *compose.messages_of(frame):
                yield frame.stamp_ns, each

    write_bag(tmp_path / "bag", messages(), {**TOPICS, "report": "/detections/report"})
    found = [frame.report for frame in open_drive(tmp_path / "bag", DriveSettings()).frames()]
    assert found == [sent] * 20 + [ImageReport()] * 10


def test_a_report_that_cannot_be_true_is_not_taken_for_a_good_one():
    message = replace(compose.report(0, ImageReport(bonnet=np.nan)), fault=9, detector_scale=np.nan)
    assert report_of(message) == ImageReport(ImageFault.COVERED)


def test_a_frame_keeps_its_detectors_report_and_is_checked_once():
    black = np.zeros_like(street()[0])
    given = Frame(0, CAMERA, None, image=black.view, report=ImageReport(detector_scale=0.5))
    frame = ImageCheck().checked(given)
    assert (frame.report.fault, frame.report.detector_scale) == (ImageFault.COVERED, 0.5)
    assert ImageCheck().checked(frame) is frame


def test_real_pictures_show_no_fault_and_no_bonnet_that_is_not_there(data):
    found = {
        path.name: [
            frame.report
            for frame in map(ImageCheck().checked, open_drive(path, DriveSettings()).frames())
        ]
        for path in [SAMPLE, *real_clips(data)]
    }
    assert np.mean([bool(each.fault) for clip in found.values() for each in clip]) <= 0.01
    assert not any(each.bonnet for name in found if "carla" not in name for each in found[name])
