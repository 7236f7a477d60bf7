from dataclasses import replace

import numpy as np
import pytest
from scenes import CROSSING, PARKED, START, STOPPED, Body, drive, real_tubes, run

from risk_tube_ros.sensing.frame import Plan

LORRY = Body("truck", 30 - 3.2j)


def test_a_crossing_pedestrian_has_a_tube_over_the_true_interval(make_pipeline):
    # At 1 s they are 24 m ahead and 1.8 m from the corridor: in it from 1.2 s, and passed at 3 s.
    record = run(make_pipeline(), drive(CROSSING, PARKED))[10]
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


def turning_left(timed, since=0.0):
    along = np.arange(0, 80.0, 2)
    points = np.append(0, (2 * np.exp(1j * ((along - 18) / 10).clip(0, np.pi / 2))).cumsum()[:-1])
    return Plan(points, START + since + along / 8 if timed else None)


@pytest.mark.parametrize("timed", [True, False])
def test_the_corridor_follows_the_plan(make_pipeline, timed):
    frames = [
        replace(frame, plan=turning_left(timed))
        for frame in drive(STOPPED, Body("person", 29 + 14j), seconds=1.6)
    ]
    assert [tube["label"] for tube in real_tubes(run(make_pipeline(), frames)[-1])] == ["person"]


@pytest.mark.parametrize(
    "plan",
    [
        turning_left(True, since=-20),
        replace(turning_left(False), points=turning_left(False).points + 6j),
    ],
)
def test_an_old_plan_falls_back_to_odometry(make_pipeline, plan):
    frames = drive(STOPPED, seconds=1.6)
    assert run(make_pipeline(), [replace(frame, plan=plan) for frame in frames]) == run(
        make_pipeline(), frames
    )


def test_a_parked_lorry_has_a_phantom_that_names_it(make_pipeline):
    records = run(make_pipeline(), drive(LORRY, seconds=2.5))[8:]
    phantoms = [[tube for tube in record["tubes"] if tube["phantom"]] for record in records]
    assert {(len(each), each[0]["occluder_id"], each[0]["category"]) for each in phantoms} == {
        (1, 1, "occlusion")
    }
    assert len({each[0]["track_id"] for each in phantoms}) == 1


def test_a_phantom_outlasts_its_occluders_track_until_it_is_passed(make_pipeline):
    records = run(make_pipeline(), drive(LORRY, seconds=5)[:15] + drive(seconds=5)[15:])
    phantoms = [[t["track_id"] for t in record["tubes"] if t["phantom"]] for record in records]
    assert phantoms[28] == phantoms[12] != []
    assert phantoms[-1] == []


def test_a_parked_row_is_one_phantom_and_never_a_risk(make_pipeline):
    row = [Body("car", x + side) for x in range(12, 70, 6) for side in (-3j, 3.5j)]
    for record in run(make_pipeline(), drive(*row)):
        phantoms = [tube for tube in record["tubes"] if tube["phantom"]]
        assert len(phantoms) <= 1
        assert not any("risk" in tube["states"] for tube in phantoms)


def test_a_phantom_gives_way_to_whoever_comes_out(make_pipeline):
    frames = drive(LORRY)[:15] + drive(LORRY, Body("person", 34 - 4.5j, 1.5j))[15:18]
    tubes = run(make_pipeline(), frames)[-1]["tubes"]
    assert [tube["phantom"] for tube in tubes if tube["label"] == "person"] == [False]


def test_one_stray_box_does_not_erase_a_phantom(make_pipeline):
    frames = drive(LORRY)[:15] + drive(LORRY, Body("person", 34 - 4.5j, 1.5j))[15:16]
    assert any(tube["phantom"] for tube in run(make_pipeline(), frames)[-1]["tubes"])


def test_phantoms_change_no_other_tube(make_pipeline):
    on, off = (
        run(make_pipeline(phantoms=each), drive(LORRY, CROSSING))[-10] for each in (True, False)
    )
    assert real_tubes(on) == off["tubes"]
