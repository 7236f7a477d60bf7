import pytest
import torch

from risk_tube_ros.training.losses import alignment_loss


def test_the_alignment_loss_by_hand():
    # Orthogonal at first and then alike. The first stays as it is, and the second turns once.
    nodes = torch.tensor([[[1.0, 0], [1, 0], [1, 0]], [[0, 1], [1, 0], [1, 0]]])
    same, other = torch.tensor([0, 0]), torch.tensor([0, 1])
    assert alignment_loss(nodes, same, same) == pytest.approx(
        ((0 - 1) ** 2 + (0 + 1) ** 2 + 1 + 1) / 4
    )
    assert alignment_loss(nodes, same, other) == alignment_loss(nodes, other, same) == 0
