from dataclasses import replace

import numpy as np
import pytest
from road import trip
from scenes import CAMERA, Body

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.tracking.box_model import expected_boxes

BODIES = {
    "adult": ("person", (0.5, 0.6, 1.8)),
    "child": ("person", (0.35, 0.4, 1.1)),
    "wheelchair": ("person", (1.1, 0.7, 1.3)),
    "sitting on the road": ("person", (0.8, 0.6, 0.85)),
    "lying across": ("person", (0.5, 1.7, 0.3)),
    "lying along": ("person", (1.7, 0.5, 0.3)),
    "dog": ("dog", (0.3, 0.9, 0.55)),
    "cow": ("cow", (0.8, 2.3, 1.5)),
    "sports car": ("car", (4.3, 1.9, 1.15)),
}


@pytest.mark.parametrize("name", BODIES)
def test_the_gap_is_a_close_lower_bound_for_every_body(make_pipeline, name):
    label, size = BODIES[name]
    done = trip(make_pipeline(), Body(label, 55 + 0j, size=size), seconds=9)
    near = np.flatnonzero((done.gaps < 25) & (done.speeds > 1))
    ratios = np.array([done.results[at].tubes.gap.min() / done.gaps[at] for at in near])
    assert np.mean(ratios <= 1) >= 0.9
    assert np.median(ratios) > (0.6 if name == "lying along" else 0.7)  # its length is hidden
    assert done.gaps.min() > 1 and done.speeds[-1] < 1


def test_the_jacobian_holds_for_a_box_that_the_pictures_side_cuts():
    states = np.array([[4, 3.5, 1, 2, 0.1, 4, 1.7, 1.5, 0], [1, -4, 0, 0, -0.1, 10, 2.5, 3.4, 0]])
    scene = Ego(), CAMERA, 0.0
    for state in states[:, None]:
        boxes, jacobian = expected_boxes(state, *scene)
        slopes = (expected_boxes(state + 1e-6 * np.eye(9), *scene)[0] - boxes).T / 1e-6
        assert slopes[1::2] == pytest.approx(jacobian[0, 1::2], abs=1e-4)


def test_the_ego_stops_for_a_box_that_fits_no_body(make_pipeline):
    done = trip(make_pipeline(), Body("person", 45 + 0j, size=(0.5, 2.2, 1.7)))
    assert done.gaps.min() > 1 and done.speeds[-1] == 0
    assert not done.results[30].tubes.tentative[0]


@pytest.mark.parametrize("short", [0, 12])
def test_a_box_that_stops_short_of_the_border_still_counts_as_cut(make_pipeline, short):
    def inset(_, frame):
        boxes = np.maximum(frame.detections.boxes, [short, 0, 0, 0])
        return replace(frame, detections=replace(frame.detections, boxes=boxes))

    pipeline = make_pipeline(publish_all=True)
    done = trip(pipeline, Body("car", 13.5 + 3.3j), speed=2, seconds=5, change=inset, obeys=False)
    tubes = done.results[-1].tubes
    assert tubes.position[~tubes.phantom] == pytest.approx([3.7 + 3.3j], abs=0.6)
