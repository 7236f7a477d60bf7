from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scenes import STOPPED, Body, drive, real_tubes, run

from risk_tube_ros.sensing.frame import NANO, Detections

ANY_NUMBER = st.one_of(st.floats(), st.floats(-100, 2000))


def stamped(*stamps):
    frames = drive(STOPPED, start=0)[15:]
    return [
        replace(frame, stamp_ns=round(stamp * NANO))
        for frame, stamp in zip(frames, stamps, strict=False)
    ]


def test_a_looping_bag_starts_new_tracks(make_pipeline):
    records = run(make_pipeline(), stamped(10.0, 10.1, 0.1))
    assert [(record["status"], record["tubes"][0]["track_id"]) for record in records] == [
        ("ok", 1),
        ("ok", 1),
        ("ok", 2),
    ]


def test_a_slightly_late_frame_is_only_dropped(make_pipeline):
    records = run(make_pipeline(), stamped(10.0, 10.1, 10.05, 10.3))
    assert [(record["stamp"], record["tubes"][0]["track_id"]) for record in records] == [
        (10, 1),
        (10.1, 1),
        (10.3, 1),
    ]


def test_stamps_that_do_not_advance_are_named(make_pipeline):
    zeros, twins = run(make_pipeline(), stamped(0, 0, 0)), run(make_pipeline(), stamped(5, 5, 5.2))
    assert [record["status"] for record in zeros[1:]] == ["stale", "stale"]
    assert "stamps are zero" in zeros[-1]["status_reason"]
    assert [record["status"] for record in twins] == ["ok", "degraded", "ok"]
    assert "stamp repeats" in twins[1]["status_reason"] and twins[1]["tubes"]


@given(st.lists(st.tuples(*[ANY_NUMBER] * 5), min_size=1, max_size=4), st.integers(0, 7))
def test_no_box_can_hide_another_or_poison_the_tracks(make_pipeline, junk, at):
    frames, junk = drive(Body("car", 22 + 0j), seconds=1), np.array(junk)
    extra = Detections.of(junk[:, :4], junk[:, 4], ["car"] * len(junk))
    frames[at] = replace(frames[at], detections=Detections.join([frames[at].detections, extra]))
    records = run(make_pipeline(), frames)
    assert all(record["status"] != "stale" and real_tubes(record) for record in records)
    assert (records[at]["status"] == "ok") <= np.isfinite(junk[:, :4]).all()
    assert records[-1]["status"] == "ok"


def test_of_too_many_boxes_the_nearest_stay(make_pipeline):
    crowd = [Body("person", complex(x, y)) for x in range(40, 60) for y in range(-9, 10, 3)]
    (record,) = run(make_pipeline(max_boxes=10), drive(*crowd, Body("car", 12 + 0j), seconds=0.1))
    assert "max_boxes" in record["status_reason"]
    assert "car" in [tube["label"] for tube in record["tubes"]]
