"""Each broken assumption gets its own reason, and ordinary driving gets none."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from road import trip
from scenes import CAMERA, STOPPED, Body, drive, run

from risk_tube_ros.health.status import Reason
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.labels import label_of

STREET = [Body("car", 30 + 17 * n + 5j * (-1) ** n) for n in range(8)]


def odometry(**how):
    def change(_, frame):
        values = {name: alter(getattr(frame.ego, name)) for name, alter in how.items()}
        return replace(frame, ego=replace(frame.ego, **values))

    return {"change": change}


def boxes(alter=None, label=None):
    def change(_, frame):
        found = frame.detections
        labels = [label_of(label)] * len(found) if label else found.labels
        altered = Detections.of(alter(found.boxes) if alter else found.boxes, found.scores, labels)
        return replace(frame, detections=altered)

    return {"change": change}


def pitched(degrees):
    true = replace(CAMERA, pitch=np.radians(degrees))
    return {"camera": true, "change": lambda _, frame: replace(frame, camera=CAMERA)}


def reasons(pipeline, *bodies, **terms):
    results = trip(pipeline, *bodies, obeys=False, **terms).results
    return [each.reasons for each in results]


FAULTS = {
    "twist in mph": (Reason.TWIST_MISMATCH, odometry(speed=lambda v: 2.24 * v)),
    "twist backward": (Reason.TWIST_MISMATCH, odometry(speed=lambda v: -v)),
    "yaw rate flipped": (Reason.TWIST_MISMATCH, odometry(yaw_rate=lambda w: -w) | {"bend": 0.005}),
    "yaw rate in degrees": (Reason.TWIST_MISMATCH, odometry(yaw_rate=np.degrees) | {"bend": 0.002}),
    "pose of another frame": (Reason.TWIST_MISMATCH, odometry(yaw=lambda yaw: yaw + np.pi / 2)),
    "odometry stuck": (
        Reason.ODOMETRY_MISMATCH,
        odometry(speed=lambda _: 0, position=lambda _: 0j),
    ),
    "odometry too slow": (
        Reason.ODOMETRY_MISMATCH,
        odometry(speed=lambda v: v / 3.6, position=lambda p: p / 3.6),
    ),
    "frozen boxes": (
        Reason.FROZEN_BOXES,
        {"change": lambda _, f: replace(f, detections=drive(STOPPED)[0].detections)},
    ),
    "late boxes": (Reason.LATE_BOXES, {"change": lambda _, frame: replace(frame, age=0.9)}),
    "boxes of a smaller image": (Reason.MISFIT_BOXES, boxes(lambda each: each / 2)),
    "boxes of a larger image": (Reason.MISFIT_BOXES, boxes(lambda each: each * 1.5)),
    "boxes as shares": (
        Reason.MISFIT_BOXES,
        boxes(lambda each: each / CAMERA.bounds[[2, 3, 2, 3]]),
    ),
    "cars as COCO's stop signs": (Reason.MISFIT_CLASSES, boxes(label="11")),
    "cars as COCO's people": (Reason.MISFIT_CLASSES, boxes(label="0")),
    "camera looks down": (Reason.WRONG_MOUNTING, pitched(8)),
    "camera looks up": (Reason.WRONG_MOUNTING, pitched(-7)),
    "camera looks aside": (
        Reason.WRONG_MOUNTING,
        boxes(lambda each: each + np.array([90, 0, 90, 0])),
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_gets_its_reason_and_keeps_it(make_pipeline, name):
    reason, terms = FAULTS[name]
    assert all(each & reason for each in reasons(make_pipeline(), *STREET, **terms)[-20:])


HARMLESS = {
    "a street": (STREET, {}),
    "a bend": (STREET, {"bend": 0.01}),
    "an empty road": ([], {}),
    "a pitch that is estimated away": (STREET, pitched(2)),
    "oncoming cars at a red light": (
        [Body("car", 25 * n + 3.5j, -10) for n in range(6)],
        {"speed": 1e-3},
    ),
    "a motorway": ([Body("car", 20 + 9 * n + 3.5j * (n % 3 - 1), 9 + n / 2) for n in range(5)], {}),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_ordinary_driving_is_ok(make_pipeline, name):
    bodies, terms = HARMLESS[name]
    assert not any(reasons(make_pipeline(), *bodies, **terms))


def test_exact_boxes_are_not_frozen_while_the_vehicle_stands(make_pipeline):
    frames = drive(STOPPED, speed=0)
    still = [replace(frame, detections=frames[0].detections) for frame in frames]
    assert {record["status"] for record in run(make_pipeline(), still)} == {"ok"}


def test_a_fault_that_is_mended_is_withdrawn(make_pipeline):
    def change(time, frame):
        return odometry(speed=lambda v: 2 * v)["change"](time, frame) if time < 3 else frame

    found = reasons(make_pipeline(), change=change)
    assert found[25] == Reason.TWIST_MISMATCH and not found[-1]


def test_the_age_of_late_boxes_is_counted_in_the_gap(make_pipeline):
    fresh, late = (
        run(make_pipeline(), [replace(frame, age=age) for frame in drive(STOPPED)])[-1]
        for age in (0.1, 0.5)
    )
    assert (late["status"], late["lateness"]) == ("ok", 0.4)
    assert fresh["tubes"][0]["gap"] - late["tubes"][0]["gap"] == pytest.approx(0.4 * 8, abs=0.3)


def test_an_index_of_a_hanging_thing_is_an_obstacle_if_it_stands_on_the_road(make_pipeline):
    found = Detections.of([[600, 355, 680, 420], [600, 200, 620, 260]], [1, 1], [label_of("9")] * 2)
    (record,) = run(make_pipeline(publish_all=True), [replace(drive()[0], detections=found)])
    assert [(tube["label"], tube["box"][3]) for tube in record["tubes"]] == [("9", 420)]


def test_the_valid_range_allows_for_a_detectors_downscaling(make_pipeline):
    whole, third = (
        run(make_pipeline(detector_scale=each), drive(speed=16))[-1] for each in (None, 1 / 3)
    )
    assert third["valid_range"] == pytest.approx(whole["valid_range"] / 3, abs=0.1)
    assert (whole["status"], third["reasons"]) == ("ok", Reason.TOO_FAST)


def test_each_reason_has_a_line_in_the_troubleshooting_page():
    page = (Path(__file__).parents[2] / "docs/troubleshooting.md").read_text()
    assert [each.name for each in Reason if each and f"`{each.name}`" not in page] == []
