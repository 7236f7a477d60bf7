"""Our bytes, as rclpy reads them."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from rcl_interfaces.msg import ParameterValue
from rclpy.serialization import deserialize_message, serialize_message
from scenes import CROSSING, PARKED, STOPPED, drive
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from risk_tube_msgs.msg import RiskTubeArray
from risk_tube_ros.geometry.risk import HORIZON, STEP
from risk_tube_ros.health.status import Reason
from risk_tube_ros.ros import outputs
from risk_tube_ros.ros.cdr_writer import ARRAY, SEQUENCE, serialise
from risk_tube_ros.ros.inputs import message_class
from risk_tube_ros.sensing.convert import stamp_of


def random_value(kind, rng):
    if array := ARRAY.fullmatch(kind):
        return [random_value(array[1], rng) for _ in range(int(array[2]))]
    if sequence := SEQUENCE.fullmatch(kind):
        return [random_value(sequence[1], rng) for _ in range(rng.randrange(4))]
    if "/" in kind:
        fields = message_class(kind.replace("/", "/msg/")).get_fields_and_field_types()
        return {name: random_value(each, rng) for name, each in fields.items()}
    if "int" in kind:
        return rng.randint(np.iinfo(kind).min, np.iinfo(kind).max)
    return {
        "string": "".join(rng.choices("ab é車", k=rng.randrange(9))),
        "boolean": rng.random() < 0.5,
        "octet": rng.randrange(256),
        "float": float(np.float32(rng.gauss(0, 99))),
        "double": rng.gauss(0, 99),
    }[kind]


def as_values(value):
    if hasattr(value, "get_fields_and_field_types"):
        names = value.get_fields_and_field_types()
        return {name: as_values(getattr(value, name)) for name in names}
    if isinstance(value, bytes):
        return ord(value)
    return value if np.isscalar(value) else list(map(as_values, value))


def as_columns(value):
    """Lists of messages as mappings of columns, and lists of floats as arrays."""
    if not (isinstance(value, list) and value):
        return value
    if isinstance(value[0], dict):
        return {name: as_columns([row[name] for row in value]) for name in value[0]}
    return np.array(value) if isinstance(value[0], float) else value


@pytest.mark.parametrize("kind", [RiskTubeArray, JointState, ParameterValue, MarkerArray])
def test_rclpy_reads_what_was_written(kind):
    name, rng = f"{kind.__module__.partition('.')[0]}/{kind.__name__}", Random(0)
    for _ in range(40):
        written = serialise(name, fields := random_value(name, rng))
        assert as_values(deserialize_message(written, kind)) == fields
        assert serialise(name, {key: as_columns(each) for key, each in fields.items()}) == written


def test_a_field_that_is_missing_or_too_short_is_an_error():
    with pytest.raises(KeyError, match="stamp"):
        serialise("std_msgs/Header", {"frame_id": ""})
    with pytest.raises(ValueError, match="reshape"):
        serialise("geometry_msgs/Polygon", {"points": np.zeros((3, 2))})
    with pytest.raises(ValueError, match="cannot hold 1 values"):
        serialise("geometry_msgs/PoseWithCovariance", {"pose": np.zeros(7), "covariance": [0.0]})


def test_the_tubes_message_holds_the_result(make_pipeline):
    pipeline = make_pipeline(publish_all=True)
    *_, result = map(pipeline.process, drive(CROSSING, STOPPED, PARKED, seconds=1))
    result = replace(result, tubes=replace(result.tubes, gap=result.tubes.gap * 1e300))
    message = deserialize_message(written := outputs.tube_array(result), RiskTubeArray)
    assert len(serialize_message(message)) == len(written)
    assert (stamp_of(message), message.header.frame_id) == (result.stamp_ns, "base_link")
    assert (message.status, message.step) == (message.OK, outputs.duration(STEP))
    assert message.corridor == list(map(outputs.point, result.corridor))
    assert len(message.tubes) >= 3
    for index, tube in enumerate(message.tubes):
        own, (start, end) = result.tubes[index], np.array(result.tubes.interval)[:, index]
        assert (tube.track_id, tube.label, tube.gap) == (own.track_id, own.label, np.inf)
        assert (tube.start, tube.end) == (outputs.duration(start), outputs.duration(end))
        assert tube.open_ended == (end == HORIZON)
        assert tube.position == outputs.point(own.position)
        assert tube.region_centres == list(map(outputs.point, own.region_centres))
        assert list(as_values(tube.size).values()) == own.size.tolist()
        assert complex(tube.velocity.x, tube.velocity.y) == own.velocity
        assert np.c_[tube.region_along, tube.region_across] == pytest.approx(own.region_radii)


def test_a_stale_message_has_its_reason_and_no_tubes(make_pipeline):
    result = make_pipeline().stale(0, Reason.NO_DETECTIONS, "base_link", "silent")
    message = deserialize_message(outputs.tube_array(result), RiskTubeArray)
    assert (message.status, message.reasons, message.tubes) == (0, message.NO_DETECTIONS, [])
    assert message.status_reason.endswith("silent")
    assert np.isnan(message.estimated_coverage)
