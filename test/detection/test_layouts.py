"""Each family's stock export, as a file that sees only when it is fed as that family is."""

from contextlib import suppress
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from detectors import HEIGHT, WIDTH, constant_detector, picky_detector, road_users_in_input, table
from hypothesis import given
from hypothesis import strategies as st

from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.detection.framing import Framing
from risk_tube_ros.detection.layouts import layout_of_logits, layout_of_table
from risk_tube_ros.detection.network import Network
from risk_tube_ros.detection.trial import PICTURE, ROAD_USERS
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import read_picture

SIZE = np.array([WIDTH, HEIGHT] * 2)
CELLS = 32 * 40 + 16 * 20 + 8 * 10


def centres(boxes):
    return np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])


def padded(rows, *columns):
    """The columns side by side, above empty rows."""
    filled = np.column_stack(columns)
    return np.pad(filled, ((0, rows - len(filled)), (0, 0)))


# An export's outputs for (3, 4) corners in the input and their (3, classes) scores.
def v5(boxes, scores, rows=3 * CELLS):
    return {"output0": padded(rows, centres(boxes), [0.9] * 3, scores)}


def v6(boxes, scores):
    outputs = v5(boxes, scores, CELLS)
    outputs["output0"][:, 4] = 1
    return outputs


def v8(boxes, scores):
    return {"output0": padded(CELLS, centres(boxes), scores).T}


def end_to_end(boxes, scores):
    return {"output0": padded(300, boxes, scores.max(1), scores.argmax(1))}


def segmenting(export, boxes, scores):
    output = export(boxes, scores)["output0"]
    axis = 0 if export is v8 else 1
    coefficients = np.random.default_rng(0).normal(size=(output.shape[1 - axis], 32))
    return {
        "output0": np.concatenate([output, coefficients if axis else coefficients.T], axis),
        "output1": np.zeros((32, HEIGHT // 4, WIDTH // 4)),
    }


def yolox(boxes, scores):
    """One road user in each of the three grids."""
    output = np.zeros((CELLS, 5 + scores.shape[1]))
    grids = zip((32, 16, 8), (1600, 1280, 0), centres(boxes), scores, strict=True)
    for stride, first_row, box, score in grids:
        (column, row), offset = np.divmod(box[:2] / stride, 1)
        at = first_row + int(row * WIDTH / stride + column)
        output[at] = *offset, *np.log(box[2:] / stride), 0.9, *score
    return {"output": output}


def ultralytics_rt_detr(boxes, scores):
    return {"output0": padded(300, centres(boxes) / SIZE, scores)}


def ultralytics_rt_detr_with_top_k(boxes, scores):
    return end_to_end(centres(boxes) / SIZE, scores)


def own_rt_detr(boxes, scores):
    return {"labels": scores.argmax(1), "shares": boxes / SIZE, "scores": scores.max(1)}


def transformers(boxes, scores, names=("pred_boxes", "logits")):
    scores = padded(300, scores).clip(0.01)
    outputs = padded(300, centres(boxes) / SIZE), np.log(scores / (1 - scores))
    return dict(zip(names, outputs, strict=True))


def detr(boxes, scores):
    scores = padded(100, scores).clip(1e-4)
    logits = np.log(np.c_[scores, 1 - scores.sum(1)]) + 8
    return {"logits": logits, "pred_boxes": padded(100, centres(boxes) / SIZE)}


EXPORTS = {  # the outputs, how it is fed, and how many classes its COCO weights have
    "YOLOv5": (v5, "yolo", 80),
    "YOLOv6": (v6, "yolo", 80),
    "YOLOv8": (v8, "yolo", 80),
    "end-to-end": (end_to_end, "yolo", 80),
    "YOLOv5-seg": (partial(segmenting, v5), "yolo", 80),
    "YOLOv8-seg": (partial(segmenting, v8), "yolo", 80),
    "end-to-end seg": (partial(segmenting, end_to_end), "yolo", 80),
    "YOLOX": (yolox, "yolox", 80),
    "decoded YOLOX": (partial(v5, rows=CELLS), "yolox", 80),
    "Ultralytics' RT-DETR": (ultralytics_rt_detr, "rt-detr", 80),
    "Ultralytics' newer RT-DETR": (ultralytics_rt_detr_with_top_k, "rt-detr", 80),
    "RT-DETR's and D-FINE's own": (own_rt_detr, "rt-detr", 80),
    "transformers' RT-DETR": (transformers, "rt-detr", 80),
    "RF-DETR": (partial(transformers, names=("dets", "labels")), "imagenet", 91),
    "DETR": (detr, "imagenet", 91),
}


@pytest.fixture
def make(tmp_path):
    """A detector that gives the person and the two cars these class indices and scores."""

    def detector(name, indices=None, count=None, scores=(0.9,) * 3, feed=None, **settings):
        export, usual_feed, coco = EXPORTS[name]
        indices = indices or ([0, 2, 2] if coco == 80 else [1, 3, 3])
        by_class = np.eye(count or coco)[indices] * np.array(scores)[:, None]
        boxes = road_users_in_input(feed or usual_feed)
        outputs = export(boxes, by_class), export(boxes, 0 * by_class)
        metadata = settings.pop("metadata", {})
        file = picky_detector(tmp_path / "mine.onnx", feed or usual_feed, *outputs, **metadata)
        return Detector(DetectorSettings(detector=file, threads=1, **settings))

    return detector


def assert_sees(detector, labels=("person", "car", "car")):
    found = detector.detect(read_picture(PICTURE))
    found = found[np.argsort(-found.boxes[:, 3])]
    assert (tuple(found.labels), detector.doubt) == (labels, "")
    assert found.boxes == pytest.approx(ROAD_USERS.boxes[: len(labels)], abs=0.1)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_stock_export_is_fed_and_read_as_its_makers_do_after_two_runs_at_most(make, name):
    with patch.object(Network, "run", autospec=True, side_effect=Network.run) as run:
        detector = make(name)
    assert run.call_count <= 2
    assert_sees(detector)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_blind_detector_is_refused_by_name(make, name):
    with pytest.raises(InputError, match=r"detector .*mine\.onnx .* blind.* Export it again"):
        make(name, scores=[0.05] * 3)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_detector_of_people_alone_is_tried_on_the_person(make, name):
    assert_sees(make(name, [0] * 3, 1, [0.9, 0, 0], classes="person"), ("person",))


@pytest.mark.parametrize("name", EXPORTS)
def test_a_detector_of_cones_is_fed_as_its_family_is_and_said_to_be_untried(make, name, caplog):
    usual = make(name).decoder.preprocessing
    detector = make(name, [0] * 3, 2, [0.05] * 3, classes="cone,barrier")
    assert "mine.onnx could not be tried" in caplog.text
    assert detector.decoder.preprocessing == usual or name == "DETR"


@pytest.mark.parametrize(
    ("name", "feed"),
    [("YOLOv8", "yolox"), ("decoded YOLOX", "yolo"), ("transformers' RT-DETR", "imagenet")],
)
def test_the_picture_corrects_an_unusual_preprocessing(make, name, feed):
    assert_sees(make(name, feed=feed))


@pytest.mark.parametrize(
    ("name", "indices", "count", "settings"),
    [
        ("end-to-end", [1, 3, 3], 91, {}),
        ("YOLOv8", [14, 6, 6], 20, {"classes": "voc"}),
        ("end-to-end", [14, 6, 6], 20, {"classes": "voc"}),
        ("end-to-end", [15, 7, 7], 21, {"classes": "voc"}),
        ("YOLOX", [3, 0, 1], 8, {"classes": "kitti"}),
        ("YOLOv8-seg", [1, 0, 0], 2, {"metadata": {"names": "{0: 'Van', 1: 'walker'}"}}),
        ("Ultralytics' RT-DETR", [0, 1, 1], 365, {"classes": "person,car" + ",thing" * 363}),
    ],
)
def test_other_label_sets_are_read(make, name, indices, count, settings):
    assert_sees(make(name, indices, count, **settings))


def test_classes_without_names_are_obstacles(make):
    assert_sees(make("YOLOv8", [0, 1, 1], 3), ("unknown",) * 3)


def test_a_wrong_label_set_is_refused(make):
    with pytest.raises(InputError, match=r"calls a person 'motorcycle'.* set classes"):
        make("end-to-end", [3, 0, 0])
    with pytest.raises(InputError, match=r"scores 80 classes .* 8 are named"):
        make("YOLOv8", classes="kitti")


def test_what_the_trial_leaves_in_doubt_is_said(make, tmp_path):
    assert "finds no person" in make("YOLOv8", scores=[0, 0.9, 0.9]).doubt
    assert "0.90 at most, below min_score" in make("YOLOv8", min_score=0.95).doubt
    elsewhere = constant_detector(tmp_path / "elsewhere.onnx", table("v8"))
    assert "none on the road users" in Detector(DetectorSettings(detector=elsewhere)).doubt


def test_a_detector_that_sees_only_a_toaster_in_a_street_is_blind(tmp_path):
    file = constant_detector(tmp_path / "detector.onnx", table("nms-free", kind=70))
    with pytest.raises(InputError, match="blind"):
        Detector(DetectorSettings(detector=file))


def test_other_outputs_under_rf_detrs_names_are_refused_by_their_shapes(tmp_path):
    outputs = {"dets": np.zeros((100, 5)), "labels": np.zeros(100)}
    file = picky_detector(tmp_path / "detector.onnx", "yolo", outputs, outputs)
    with pytest.raises(InputError, match=r"dets \[1, 100, 5\], labels \[1, 100\]"):
        Detector(DetectorSettings(detector=file))


@pytest.mark.parametrize("size", [(1920, 1080), (320, 1200), (64, 48)])
def test_the_default_detector_passes_with_a_wide_margin_for_any_camera(size):
    settings = DetectorSettings(image_width=size[0], image_height=size[1], min_score=0.9)
    assert Detector(settings).doubt == ""


def test_a_stretched_image_is_as_sharp_as_its_coarser_axis():
    assert Framing.stretched((1280, 320), (640, 640)).scale == 0.5


SIDES = st.sampled_from([0, 1, 4, 5, 6, 7, 38, 84, 85, 116, 252, 300])  # 84 cells at 64x64


@given(SIDES, SIDES, st.sampled_from([0, 1, 30, 600]), st.booleans(), st.sampled_from([0, 32]))
def test_any_table_gives_finite_boxes_or_a_clear_refusal(rows, columns, most, whole, masks):
    output = np.random.default_rng(0).uniform(0, 1, (1, rows, columns))
    output[..., :4] *= most
    output = output.round() if whole else output
    for recognise in (
        layout_of_logits,
        partial(layout_of_table, size=(64, 64), classes=0, masks=masks),
    ):
        with suppress(InputError):
            boxes, scores, classes = recognise(output).decode(output, (64, 64), 0.3)
            assert boxes.shape == (len(scores), 4) == (len(classes), 4)
            assert np.isfinite(boxes).all()
            assert (scores >= 0.3).all()
