import math

import pytest
import torch

from maskwatch.training.geometry import ciou, diou, iou

# They share 2x2 of 8 + 8 - 4. Their centres are (1, 1) apart, in a hull of 4x4.
WIDE, TALL = torch.tensor([0.0, 0, 4, 2]), torch.tensor([2.0, 0, 4, 4])
ASPECT = 4 / math.pi**2 * (math.atan(2) - math.atan(0.5)) ** 2
ALPHA = ASPECT / (2 / 3 + ASPECT)


@pytest.mark.parametrize(
    ("overlap", "expected"),
    [(iou, 1 / 3), (diou, 1 / 3 - 2 / 32), (ciou, 1 / 3 - 2 / 32 - ALPHA * ASPECT)],
)
def test_values_worked_by_hand(overlap, expected):
    assert overlap(WIDE, TALL).item() == pytest.approx(expected, abs=1e-6)
    assert overlap(WIDE, WIDE).item() == pytest.approx(1)


def test_alpha_carries_no_gradient():
    box = torch.tensor([0.5, 0.5, 4.5, 2.5], requires_grad=True)
    angle = torch.atan((box[2] - box[0]) / (box[3] - box[1]))
    aspect = 4 / math.pi**2 * (angle - math.atan(0.5)) ** 2
    alpha = aspect.item() / (1 - iou(box, TALL).item() + aspect.item())
    expected = torch.autograd.grad(diou(box, TALL) - alpha * aspect, box)
    torch.testing.assert_close(torch.autograd.grad(ciou(box, TALL), box), expected)


@pytest.mark.parametrize("overlap", [iou, diou, ciou])
def test_an_empty_box_gives_finite_gradients(overlap):
    box = WIDE.clone().requires_grad_()
    overlap(box, torch.zeros(4)).backward()
    assert box.grad.isfinite().all()
