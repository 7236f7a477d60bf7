import pytest

from risk_tube_ros.drives.generated import read_generated
from risk_tube_ros.drives.sources import SPLITS
from risk_tube_ros.simulation.generate import generated_drive


def test_generated_drives_are_split_by_scenario_and_repeat_with_their_seed(generated):
    assert [len(list((generated / split).iterdir())) for split in SPLITS] == [16, 2, 2]
    stored, again = read_generated(generated / "test/900-00009.npz"), generated_drive([900, 9])
    for first, second in zip(stored.frames(), again.frames(), strict=True):
        assert first.detections.boxes == pytest.approx(second.detections.boxes, abs=1e-3)
        assert first.ego == second.ego
