from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.sensing.labels import (
    DOUBTED_INDICES,
    LABEL_SETS,
    OFF_THE_GROUND,
    class_names,
    kind_of,
    label_of,
)
from risk_tube_ros.support.errors import InputError


@pytest.mark.parametrize(
    ("given", "label"),
    [
        ("2", "car"),
        ("CAR", "car"),
        (" Pedestrian", "person"),
        ("", "unknown"),
        ("cone", "cone"),
        ("999", "999"),
        ("Traffic_Light", "traffic light"),
        ("vehicle.car", "car"),
        ("vehicle.bus.bendy", "bus"),
        ("vehicle.construction", "truck"),
        ("vehicle.emergency.police", "car"),
        ("human.pedestrian.adult", "person"),
        ("human.pedestrian.construction_worker", "person"),
        ("static_object.bicycle_rack", "static_object.bicycle_rack"),
    ],
)
def test_classes_by_name_or_by_index(given, label):
    assert label_of(given) == label


@pytest.mark.parametrize(
    ("classes", "count", "road_users"),
    [
        ("COCO", 80, "0 person 1 bicycle 2 car 3 motorcycle 5 bus 6 bus 7 truck"),
        ("coco-91", 91, "1 person 2 bicycle 3 car 4 motorcycle 6 bus 7 bus 8 truck"),
        ("Pascal VOC", 21, "2 bicycle 6 bus 7 car 14 motorcycle 15 person 19 bus"),
        ("KITTI", 8, "0 car 1 car 2 truck 3 person 4 person 5 bicycle 6 bus"),
        ("bdd100k", 10, "0 person 1 bicycle 2 car 3 truck 4 bus 5 bus 6 motorcycle 7 bicycle"),
        ("nuScenes", 10, "0 car 1 truck 2 truck 3 bus 4 truck 5 bicycle 6 motorcycle 7 person"),
        ("cone, Walker ,,van", 4, "1 person 3 car"),
        ("person", 1, "0 person"),
    ],
)
def test_each_label_set_has_its_road_users_at_their_indices(classes, count, road_users):
    labels = [label_of(str(index), classes) for index in range(100)]
    found = [f"{at} {label}" for at, label in enumerate(labels) if kind_of(label) != Kind.UNKNOWN]
    assert (len(class_names(classes)), " ".join(found)) == (count, road_users)


def test_an_index_is_doubted_only_while_no_set_is_stated():
    assert label_of("9") in DOUBTED_INDICES
    hanging = label_of("9", "coco80"), label_of("9", "bdd100k"), label_of("1", "voc")
    assert OFF_THE_GROUND.issuperset(hanging)


@pytest.mark.parametrize(("index", "classes"), [(9, "kitti"), (0, "voc"), (12, "coco91"), (0, "9")])
def test_an_index_without_a_name_stays_an_obstacle(index, classes):
    assert label_of(str(index), classes) == "unknown"


@pytest.mark.parametrize(
    "classes", ["coco90", "kiti", "nuscene", "bdd10k", "voc20", "cityscapes", "my.names", " , "]
)
def test_a_mistaken_label_set_is_not_taken_for_one_class(classes):
    with pytest.raises(InputError, match="give one of coco80, coco91, voc"):
        class_names(classes)


def test_any_class_of_a_known_set_can_be_a_detectors_only_one():
    for name in {"cone", "pothole"}.union(*LABEL_SETS.values()):
        assert class_names(name) == (name,)
    assert class_names("cocoa,") == ("cocoa",)


@given(st.text() | st.integers().map(str), st.text() | st.sampled_from(list(LABEL_SETS)))
def test_any_text_gives_a_label_or_a_clear_refusal(class_id, classes):
    assert label_of(class_id)
    with suppress(InputError):
        label = label_of(class_id, classes)
        assert label
        assert not classes or label not in DOUBTED_INDICES
