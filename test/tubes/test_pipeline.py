from dataclasses import replace

import numpy as np
import pytest
from road import trip
from scenes import CAMERA, CROSSING, PARKED, STOPPED, Body, drive, real_tubes, run

from risk_tube_ros.geometry.risk import State
from risk_tube_ros.sensing.frame import Plan


def test_a_crossing_pedestrian_has_a_tube_over_the_true_interval(make_pipeline):
    # At 1 s they are 24 m ahead and 1.8 m from the corridor: in it from 1.2 s, and passed at 3 s.
    record = run(make_pipeline(), drive(CROSSING))[10]
    (tube,) = real_tubes(record)
    assert (record["status"], tube["label"]) == ("ok", "person")
    assert tube["start"] <= 1 and tube["end"] >= 3
    assert "risk" in tube["states"]


def test_an_object_that_is_seen_once_already_has_a_tube(make_pipeline):
    assert (
        run(make_pipeline(), drive(Body("person", 9 + 0j), seconds=0.1))[0]["tubes"][0]["start"]
        == 0
    )


def test_an_unknown_class_is_an_obstacle(make_pipeline):
    (tube,) = run(make_pipeline(), drive(Body("cone", 30 + 0j), seconds=2))[-1]["tubes"]
    assert (tube["label"], tube["category"]) == ("cone", "obstacle")


def test_clear_objects_are_listed_only_on_request(make_pipeline):
    assert run(make_pipeline(), drive(PARKED, seconds=1.5))[-1]["tubes"] == []
    (tube,) = run(make_pipeline(publish_all=True), drive(PARKED, seconds=1.5))[-1]["tubes"]
    assert (tube["start"], tube["end"], set(tube["states"])) == (None, None, {"clear"})


def test_gap_and_time_to_collision_are_close_lower_bounds(make_pipeline):
    (tube,) = run(make_pipeline(), drive(STOPPED))[-1]["tubes"]
    gap = 45 - 2 - 8 * 2.9 - 1.5
    assert 0.7 * gap < tube["gap"] < gap
    assert 0.6 * gap / 8 < tube["time_to_collision"] < gap / 8


def test_regions_hold_the_true_positions_and_lie_along_the_line_of_sight(make_pipeline):
    (tube,) = run(make_pipeline(), drive(CROSSING))[15]["tubes"]
    truth = CROSSING.start - 12 + CROSSING.velocity * (1.75 + np.arange(8) / 2)
    error = (truth - np.array(tube["region_centres"]) @ [1, 1j]) * np.exp(-1j * tube["region_yaw"])
    along, across = np.transpose(tube["region_radii"])
    assert (np.hypot(error.real / along, error.imag / across) < 1).all()
    assert (along > across).all()


def test_metric_fields_are_in_the_odometrys_child_frame(make_pipeline):
    plain, ahead = (run(make_pipeline(camera_x=x), drive(STOPPED))[-1]["tubes"][0] for x in (0, 2))
    assert ahead["position"][0] == pytest.approx(plain["position"][0] + 2)
    assert ahead["gap"] == plain["gap"]


def test_a_higher_promise_never_shrinks_a_tube(make_pipeline):
    low, high = (
        run(make_pipeline(coverage=each, publish_all=True), drive(CROSSING, STOPPED, PARKED))
        for each in (0.6, 0.95)
    )
    flags = [
        np.array([t["states"] for record in each for t in real_tubes(record)]) != "clear"
        for each in (low, high)
    ]
    assert (flags[0] <= flags[1]).all()
    assert flags[0].sum() < flags[1].sum()


def test_the_extended_box_contains_the_tight_one_and_grows_with_the_containment(make_pipeline):
    default, surer = (
        run(make_pipeline(containment=each), drive(STOPPED))[-1]["tubes"][0]
        for each in (None, 0.95)
    )
    outward = np.array([-1, -1, 1, 1])
    margins = [
        (np.array(tube["extended_box"]) - tube["box"]) * outward for tube in (default, surer)
    ]
    assert (margins[0] >= 0).all()
    assert 0 < margins[0].sum() < margins[1].sum()


@pytest.mark.parametrize("speed", [6, 12, 20])
def test_a_car_that_is_followed_closely_is_a_risk_all_the_time(make_pipeline, speed):
    done = trip(make_pipeline(), Body("car", 1.2 * speed + 3.5, speed), speed=speed, obeys=False)
    assert all(each.tubes.states[0, 0] == State.RISK for each in done.results[10:])


def test_the_corridor_is_the_users(make_pipeline):
    def risk(**corridor):
        tubes = run(make_pipeline(**corridor), drive(Body("person", 7 + 2.4j), speed=0))[-1][
            "tubes"
        ]
        return any("risk" in tube["states"] for tube in tubes)

    assert risk() and not risk(corridor_length=3) and not risk(margin_vulnerable=0.2)


def test_a_failure_is_logged_once_as_an_error(make_pipeline, caplog):
    broken = [replace(frame, plan=Plan(None, None)) for frame in drive(STOPPED, seconds=0.5)]
    assert {record["status"] for record in run(make_pipeline(), broken)} == {"stale"}
    assert [(each.levelname, bool(each.exc_info)) for each in caplog.records] == [("ERROR", True)]


@pytest.mark.parametrize("assumed", [False, True])
def test_only_an_assumed_camera_gives_no_tube_beyond_its_valid_range(make_pipeline, assumed):
    frames = drive(
        Body("car", 115 + 0j), speed=22, seconds=0.8, camera=replace(CAMERA, assumed=assumed)
    )
    last = run(make_pipeline(), frames)[-1]
    assert last["valid_range"] < 90 and bool(real_tubes(last)) != assumed
