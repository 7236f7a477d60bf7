from dataclasses import replace

import numpy as np
import pytest
import torch
from detectors import constant_detector, table
from layouts import write

from risk_tube_ros.detection.extension import Extension, box_features, pooled
from risk_tube_ros.evaluation.boxes.metrics import extend, extension_factors, overlap_figures
from risk_tube_ros.evaluation.boxes.pairs import BoxPairs
from risk_tube_ros.training.extension import compare_methods, cross_validate, fit_extension
from risk_tube_ros.training.extension_head import overlaps, paper_penalty, train_head

BOUNDS = np.array([0, 0, 2000, 2000])


def boxes(seed, count=3000):
    """A detector that cuts off the left of cars, and the top of whatever looks bright."""
    rng = np.random.default_rng(seed)
    kinds, looks = rng.choice([0, 3], count), rng.random((count, 1))
    tight = np.tile(rng.uniform(200, 1500, (count, 2)), 2) + np.array([0, 0, 100, 100])
    truth = (
        tight
        + rng.normal(0, 2, (count, 4))
        - np.column_stack([12 * (kinds == 3), 10 * (looks > 0.5), np.zeros((count, 2))])
    )
    scores, ids = np.full(count, 0.9), np.arange(count)
    return BoxPairs(
        ids,
        ids,
        tight,
        kinds,
        scores,
        np.tile(BOUNDS, (count, 1)),
        box_features(tight, kinds, scores, BOUNDS),
        looks,
        truth,
        ids,
    )


@pytest.fixture(scope="module")
def fitted():
    return fit_extension(boxes(0), "", cross_validate(boxes(0), "sides", 0.01))


def test_the_papers_formulas_by_hand():
    assert paper_penalty(torch.tensor([1.0, 2.0])) == pytest.approx(1 + 2**-4 + 1)
    iou, iog = overlaps(torch.tensor([[0.0, 0, 1, 0]]), torch.tensor([[1.0, 0, 0, 0]]))
    assert (iou.item(), iog.item()) == pytest.approx((1 / 3, 1 / 2))
    assert [round(row["k"], 3) for row in extension_factors(boxes(0))][::4] == [19, 3, 1.222]


def test_pooling_is_the_mean_over_the_box():
    features = np.arange(8, dtype=np.float32).reshape(1, 2, 4)
    assert pooled(features, np.array([[500.0, 0, 1500, 1000]]), BOUNDS) == pytest.approx(
        np.array([[1.5]])
    )


def test_margins_go_to_the_sides_that_need_them_within_the_budget(fitted):
    new = boxes(1)
    before = overlap_figures(new, new.boxes)
    after = overlap_figures(new, wider := extend(fitted, new))
    assert after["uncovered area removed"] > 0.9
    assert after["IoU"] > before["IoU"] - 0.014
    margins, bright = new.boxes - wider, new.appearance[:, 0] > 0.7
    assert margins[new.kinds == 3, 0].mean() > margins[new.kinds == 0, 0].mean() + 8
    assert margins[bright, 1].mean() > margins[new.appearance[:, 0] < 0.3, 1].mean() + 5


@pytest.mark.parametrize("containment", [0.8, 0.9, 0.95])
def test_the_conformal_mode_keeps_its_promise(fitted, containment):
    new = boxes(2)
    assert overlap_figures(new, extend(fitted, new, containment))["containment"] == pytest.approx(
        containment, abs=0.03
    )


def test_the_papers_method_is_symmetric():
    new = boxes(1)
    margins = np.abs(extend(train_head(boxes(0), "", "paper"), new) - new.boxes)
    assert margins[:, :2] == pytest.approx(margins[:, 2:])
    assert margins[new.kinds == 3, 0].mean() > 5


@pytest.mark.slow
def test_the_method_that_wins_on_held_out_folds_is_kept():
    trials = compare_methods(boxes(0, 300), 0.01)
    assert (trials[0].method, trials[-1].method) == ("sides", "fixed")
    assert trials[0].iou_cost == pytest.approx(0.01, abs=1e-3)

    # With few boxes whose errors are pure noise, a head only learns them by heart.
    def noisy(seed, count):
        found, rng = boxes(seed, count), np.random.default_rng(seed)
        truth = found.boxes + rng.normal(0, 6, (count, 4))
        return replace(found, truth=truth, appearance=rng.normal(size=(count, 30)))

    known, new = noisy(1, 60), noisy(2, 3000)
    trials = {trial.method: trial for trial in compare_methods(known, 0.01)}
    best, sides = (
        overlap_figures(new, extend(fit_extension(known, "", trials[method]), new))
        for method in (next(iter(trials)), "sides")
    )
    assert best["uncovered area removed"] > sides["uncovered area removed"]
    assert best["IoU"] > sides["IoU"] - 0.005


def test_one_command_fits_a_users_detector_and_one_reports(command, tmp_path):
    detector = "--detector", constant_detector(tmp_path / "yolo.onnx", table("nms-free"))
    for index in range(12):
        write(tmp_path / f"set/image_2/{index}.png", np.zeros((640, 640, 3), np.uint8))
        write(
            tmp_path / f"set/label_2/{index}.txt",
            "VAN 0 0 0 280 304 352 336 1 1 1 1 1 1 1\r\nDontCare" + " 0" * 14,
        )
    verdict = command("fit-extension", tmp_path / "set", *detector, "-o", tmp_path / "mine.json")
    assert "Kept `" in verdict and "it removes 100.0%" in verdict
    report = command(
        "evaluate-extension", tmp_path / "set", *detector, "--extension", tmp_path / "mine.json"
    )
    figures = {line[:22].strip(): line[22:].split() for line in report.splitlines()}
    assert Extension.load(tmp_path / "mine.json").origin == "set"
    assert "Warning: the extension was fitted to every drive" in report
    assert figures["IOG Van"][:2] == ["0.889", "1.000"]
    assert figures["mAP@0.5"][:2] == ["1.000", "1.000"]
