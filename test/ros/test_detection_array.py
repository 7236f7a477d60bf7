"""Our own reading and writing of detections, against rclpy's."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from risk_tube_ros.ros.detection_array import DetectionArray
from risk_tube_ros.ros.outputs import header
from risk_tube_ros.sensing.convert import detections_of
from risk_tube_ros.sensing.definitions import typestore
from risk_tube_ros.sensing.frame import NANO, Detections
from risk_tube_ros.support.errors import InputError

TYPE = "vision_msgs/msg/Detection2DArray"
TEXTS = st.sampled_from(["car", "2", ""]) | st.text(
    st.characters(codec="utf-8", min_codepoint=1), max_size=9
)
HEADERS = st.builds(header, st.integers(-NANO, 2**31 * NANO - 1), TEXTS)
GUESSES = st.tuples(TEXTS, st.floats(0, 1))


def detection(head, guesses, box, name=""):
    each = Detection2D(header=head, id=name)
    centre = each.bbox.center
    centre.position.x, centre.position.y, centre.theta, each.bbox.size_x, each.bbox.size_y = box
    for guess in guesses:
        each.results.append(result := ObjectHypothesisWithPose())
        result.hypothesis.class_id, result.hypothesis.score = guess
    return each


def messages(fewest=0):
    boxes = st.tuples(*[st.floats()] * 5)
    one = st.builds(detection, HEADERS, st.lists(GUESSES, max_size=3), boxes, TEXTS)
    detections = st.lists(one, min_size=fewest, max_size=4)
    return st.builds(Detection2DArray, header=HEADERS, detections=detections)


@given(messages(), st.sampled_from([None, "kitti"]), st.integers(0, 3))
def test_any_publishers_detections_are_read_as_rclpy_reads_them(message, classes, padding):
    data = serialize_message(message)
    swapped = typestore().serialize_cdr(
        typestore().deserialize_cdr(data, TYPE), TYPE, little_endian=False
    )
    for each in data, bytes(swapped):
        read = DetectionArray.read(each + bytes(padding), classes)
        expected = detections_of(deserialize_message(each, Detection2DArray), classes)
        assert read.header == message.header
        np.testing.assert_equal(vars(read.found), vars(expected))


@given(HEADERS, st.lists(GUESSES, max_size=5))
def test_written_detections_are_rclpys_with_its_defaults(head, guesses):
    labels, scores = [label for label, _ in guesses], [score for _, score in guesses]
    found = Detections.of([[1, 2, 5, 8]] * len(guesses), scores, labels)
    written = DetectionArray(head, found).serialised()
    expected = [detection(head, [guess], (3.0, 5.0, 0.0, 4.0, 6.0)) for guess in guesses]
    assert deserialize_message(written, Detection2DArray) == Detection2DArray(
        header=head, detections=expected
    )


@given(messages(), st.data())
def test_a_message_that_is_cut_short_is_refused(message, data):
    whole = serialize_message(message)
    for size in len(whole) - 1, data.draw(st.integers(0, len(whole) - 1)):
        with pytest.raises(InputError, match=r"too early|not plain CDR"):
            DetectionArray.read(whole[:size])


@given(messages(fewest=1), st.sampled_from([0, 255]))
def test_a_damaged_byte_never_gives_an_empty_road(message, byte):
    whole = serialize_message(message)
    for at in range(80):
        with suppress(InputError):
            assert len(DetectionArray.read(whole[:at] + bytes([byte]) + whole[at + 1 :]).found)


@pytest.mark.parametrize(
    ("data", "words"), [(bytes(400), "380 bytes too many"), (b"\0\7" + bytes(18), "not plain CDR")]
)
def test_other_bytes_are_refused(data, words):
    with pytest.raises(InputError, match=words):
        DetectionArray.read(data)
