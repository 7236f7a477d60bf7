"""What stood in the way stays until its place has been seen empty."""

from dataclasses import replace

import numpy as np
import pytest
from road import trip
from scenes import CAMERA, Body, drive, run

from risk_tube_ros.geometry.boxes import clip, sides
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.sensing.frame import Detections

CAB = replace(Camera.from_fov(1280, 720, 65), above_ground=3.0)
LORRY = Body("truck", 8 + 0j, size=(8, 2.5, 3.5))
NOTHING = Detections.of()


def lost(frames):
    return [replace(frame, detections=NOTHING) for frame in frames]


@pytest.mark.parametrize("body", [Body("person", 25, size=(0.4, 0.4, 1.1)), Body("cone", 25)])
def test_what_goes_below_a_high_cameras_view_holds_the_vehicle(make_pipeline, body):
    pipeline = make_pipeline(camera_to_bumper=0.3)
    done = trip(pipeline, body, speed=5, seconds=20, camera=CAB)
    assert done.gaps.min() > 0.5 and done.speeds[-100:].max() == 0
    assert done.limits[-1].reason.startswith(f"remembered {body.label} ")


def test_a_lost_lorry_stays_with_no_time_limit_until_an_operator_clears_it(make_pipeline):
    pipeline, frames = make_pipeline(), drive(LORRY, speed=0, seconds=300, rate=1)
    (tube,) = run(pipeline, frames[:4] + lost(frames[4:-1]))[-1]["tubes"]
    assert (tube["remembered"], tube["states"][0]) == (True, "risk")
    assert tube["position"] == pytest.approx([8, 0], abs=1.5)
    assert pipeline.forget() == 1
    assert run(pipeline, lost(frames[-1:]))[0]["tubes"] == []


def test_it_goes_when_something_is_seen_beyond_it_but_not_before_it(make_pipeline):
    def remembered(other):
        frames = drive(LORRY, speed=0, seconds=6)
        frames = frames[:20] + lost(frames[20:40]) + drive(other, speed=0, seconds=6)[40:]
        return any(tube["remembered"] for tube in run(make_pipeline(), frames)[-1]["tubes"])

    assert not remembered(Body("car", 30 + 0j))
    assert remembered(Body("person", 3 + 0j))


def test_it_outlasts_a_pause_of_the_camera_but_not_a_bags_loop(make_pipeline):
    frames = drive(LORRY, speed=0, seconds=3)
    for start, stays in (1100, True), (500, False):
        after = drive(speed=0, seconds=0.5, start=start)
        assert (
            bool(run(make_pipeline(), frames[:20] + lost(frames[20:]) + after)[-1]["tubes"])
            == stays
        )


def test_a_child_who_walks_up_out_of_the_blind_zone_leaves_nothing_behind(make_pipeline):
    child = Body("person", 0j, size=(0.4, 0.4, 1.1))
    places = np.abs(np.arange(-60, 90) / 10) * 1.2 + 3.5
    frames = [
        drive(child._replace(start=place), speed=0, times=[tick / 10], camera=CAB)[0]
        for tick, place in enumerate(places)
    ]
    assert not all(frame.detections for frame in frames)
    assert not any(tube["remembered"] for tube in run(make_pipeline(), frames)[-1]["tubes"])


@pytest.mark.parametrize("box", [[200, 50, 1100, 720], [560, 600, 700, 720], [590, 350, 690, 440]])
def test_a_few_false_boxes_do_not_hold_the_vehicle(make_pipeline, box):
    def change(time, frame):
        found = Detections.of([np.add(box, time)], [0.9], ["truck"])
        return replace(frame, detections=found) if 1 <= time < 1.35 else frame

    assert trip(make_pipeline(), change=change).speeds[-1] == pytest.approx(10)


def test_the_bonnet_is_masked_by_its_setting_or_found_by_itself(make_pipeline):
    def change(time, frame):
        bonnet = Detections.of([[40, 600 + 3 * np.sin(9 * time), 1240, 720]], [0.9], ["car"])
        return replace(frame, detections=Detections.join([frame.detections, bonnet]))

    assert not any(each.tubes for each in trip(make_pipeline(bonnet=0.17), change=change).results)
    found = trip(make_pipeline(), change=change, obeys=False).results
    assert found[0].tubes and not any(each.tubes for each in found[-40:])


def test_what_goes_behind_the_bonnet_is_remembered(make_pipeline):
    def change(_, frame):
        boxes = clip(frame.detections.boxes, np.array([0, 0, CAMERA.width, 500]))
        found = replace(frame.detections, boxes=boxes)[sides(boxes)[:, 1] > 4]
        return replace(frame, detections=found)

    pipeline = make_pipeline(bonnet=1 - 500 / CAMERA.height)
    done = trip(
        pipeline, Body("cone", 30, size=(0.4, 0.4, 0.5)), speed=5, seconds=15, change=change
    )
    assert done.gaps.min() > 0.5 and done.limits[-1].reason.startswith("remembered cone")
