import pytest

from risk_tube_ros.sensing.labels import label_of


@pytest.mark.parametrize(
    ("given", "label"),
    [
        ("2", "car"),
        ("CAR", "car"),
        (" Pedestrian", "person"),
        ("", "unknown"),
        ("cone", "cone"),
        ("999", "999"),
    ],
)
def test_classes_by_name_or_by_index(given, label):
    assert label_of(given) == label
