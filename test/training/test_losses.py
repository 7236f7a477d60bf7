import pytest
import torch

from risk_tube_ros.training.losses import tube_loss

pytestmark = pytest.mark.slow


def test_a_tube_score_is_the_log_of_the_coverage_that_a_step_buys_for_its_volume():
    """One object in ten is a risk, in two steps; its misses weigh three times."""
    truth = torch.zeros(10, 8)
    truth[0, 2:4] = 1
    scores = torch.zeros(8, requires_grad=True)
    optimiser = torch.optim.Adam([scores], 0.03)
    for _ in range(600):
        optimiser.zero_grad()
        tube_loss(scores.expand(10, 8), truth, torch.full([10], 3.0)).backward()
        optimiser.step()
    assert scores[2:4].exp().tolist() == pytest.approx([0.1 * 3 / 2] * 2, rel=0.1)
    assert scores[truth[0] == 0].max() < -4
