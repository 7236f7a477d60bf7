import numpy as np
import pytest

from risk_tube_ros.drives.generated import read_generated
from risk_tube_ros.drives.sources import SPLITS
from risk_tube_ros.simulation.generate import generated_drive
from risk_tube_ros.simulation.hazards import HARD_CASES, random_hazards, small_in_lane
from risk_tube_ros.simulation.roads import random_roads


def test_generated_drives_are_split_by_scenario_and_repeat_with_their_seed(generated):
    assert [len(list((generated / split).iterdir())) for split in SPLITS] == [16, 2, 2]
    stored, again = read_generated(generated / "test/900-00009.npz"), generated_drive([900, 9])
    for first, second in zip(stored.frames(), again.frames(), strict=True):
        assert first.detections.boxes == pytest.approx(second.detections.boxes, abs=1e-3)
        assert first.ego == second.ego


def test_the_hard_cases_are_among_the_random_scenarios():
    times = np.arange(161) / 10
    roads = [random_roads(rng, times, True) for rng in map(np.random.default_rng, range(60))]
    rng = np.random.default_rng(0)
    drawn = {each for road in roads * 3 for each in random_hazards(rng, road, True)}
    assert drawn >= HARD_CASES.keys()
    assert any(np.ptp(road.street.yaws) > 4 for road in roads)
    heights = [small_in_lane(rng, road, 5)[0].sizes[0, 2] for road in roads]
    assert min(heights) < 0.4 and max(heights) > 1.2


@pytest.mark.parametrize("hazard", HARD_CASES)
def test_each_hard_case_comes_into_view(hazard):
    truths = [generated_drive([5, index], [hazard]).truth() for index in range(2)]
    assert any(np.isfinite(each.boxes[each.sightings.ids == 1]).any() for each in truths)
