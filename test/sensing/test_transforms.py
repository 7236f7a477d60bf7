from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import turn

from risk_tube_ros.geometry.mounting import Mounting
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.sensing.transforms import Transforms

ANGLES = st.tuples(st.floats(-179, 179), st.floats(-80, 80), st.floats(-179, 179))
POSES = st.tuples(st.tuples(*[st.floats(-9, 9)] * 3), ANGLES)


def add(buffer, parent, child, place=(0, 0, 0), angles=(0,), stamp=0, static=True):
    message = compose.transforms(stamp, (parent, child, place, turn(*angles)))
    return buffer.add(message.transforms[0], static)


def matrix(place, angles):
    return np.block([[turn(*angles), np.c_[list(place)]], [0, 0, 0, 1]])


@given(POSES, POSES, POSES)
def test_a_lookup_goes_up_one_branch_and_down_the_other(first, second, third):
    buffer = Transforms()
    add(buffer, "/base", "arm", *first)
    add(buffer, "arm", "/hand", *second)
    add(buffer, "base", "head", *third)
    expected = np.linalg.inv(matrix(*third)) @ matrix(*first) @ matrix(*second)
    assert buffer.lookup("head", "hand", 0) == pytest.approx(expected, abs=1e-3)
    assert buffer.lookup("head", "elsewhere", 0) is None


@given(POSES)
def test_a_mounting_has_the_angles_of_rep_103(pose):
    mounting = Mounting.of(np.array(pose[0]), turn(*pose[1]))
    assert np.degrees(mounting[3:]) == pytest.approx(pose[1], abs=0.01)
    assert mounting.axes == pytest.approx(turn(*pose[1]), abs=1e-3)


def test_it_interpolates_the_short_way_round_and_lets_a_silent_link_expire():
    buffer = Transforms()
    for second, yaw in enumerate([170, -170]):
        add(buffer, "odom", "base", (2 * second, 0, 0), (yaw,), second * NANO, static=False)
    assert buffer.lookup("odom", "base", NANO // 2) == pytest.approx(matrix((1, 0, 0), (180,)))
    assert buffer.lookup("odom", "base", 9 * NANO)[0, 3] == 2
    assert buffer.lookup("odom", "base", 9 * NANO, oldest=NANO) is None


def test_invalid_transforms_are_ignored_and_a_loop_ends():
    buffer = Transforms()
    zero = compose.transforms(0, ("a", "b", (0, 0, 0), turn())).transforms[0]
    zero.transform.rotation = replace(zero.transform.rotation, w=0.0)
    assert [buffer.add(zero, True), add(buffer, "a", "b", (np.nan, 0, 0))] == [None, None]
    add(buffer, "a", "b")
    add(buffer, "b", "a")
    assert buffer.ancestry("a") == ["a", "b"]
