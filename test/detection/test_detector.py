from itertools import islice

import cv2
import numpy as np
import onnx
import pytest
from detectors import BOX, constant_detector, table
from hypothesis import given
from hypothesis import strategies as st

from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.detection.framing import Framing
from risk_tube_ros.detection.merging import with_riders_mounted, without_duplicates
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import SAMPLE, open_drive
from risk_tube_ros.geometry.boxes import match
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.settings import DetectorSettings
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.providers import failure


def detect(tmp_path, output, size=(640, 640), metadata=(), **settings):
    file = constant_detector(tmp_path / "detector.onnx", output, **dict(metadata))
    return Detector(DetectorSettings(detector=file, **settings)).detect(
        np.zeros((*size[::-1], 3), np.uint8)
    )


@pytest.mark.parametrize("layout", ["v5", "v8", "nms-free"])
@pytest.mark.parametrize("size", [(1920, 600), (640, 640), (480, 1280)])
def test_each_layout_gives_the_same_box_in_source_pixels(tmp_path, layout, size):
    found, scale = detect(tmp_path, table(layout), size), max(size) / 640
    assert found.labels.tolist() == ["car"]
    assert found.boxes[0] == pytest.approx(
        np.tile(size, 2) / 2 + np.array([-32, -16, 32, 16]) * scale, abs=1
    )


@pytest.mark.parametrize("layout", ["v5", "v8"])
def test_a_single_class_is_not_taken_for_cocos_first(tmp_path, layout):
    output = table(layout, classes=1, kind=0)
    assert detect(tmp_path, output).labels.tolist() == ["unknown"]
    assert detect(tmp_path, output, metadata={"names": "{0: 'Cone'}"}).labels.tolist() == ["cone"]
    assert detect(tmp_path, output, classes="pedestrian").labels.tolist() == ["person"]


@pytest.mark.parametrize("shape", [(100, 4), (3, 20, 20), (7,)])
def test_other_outputs_are_refused_by_their_shape(tmp_path, shape):
    with pytest.raises(InputError, match=", ".join(map(str, shape))):
        detect(tmp_path, np.zeros(shape))


def test_an_input_with_one_fixed_side_keeps_it(tmp_path):
    model = onnx.load(file := constant_detector(tmp_path / "detector.onnx", table("nms-free")))
    height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_value, width.dim_param = 384, "width"
    onnx.save(model, file)
    found = Detector(DetectorSettings(detector=file)).detect(np.zeros((384, 640, 3), np.uint8))
    assert found.boxes.tolist() == [BOX]


def test_an_output_of_nan_is_no_empty_road(tmp_path):
    with pytest.raises(InputError, match="not finite"):
        detect(tmp_path, np.full((300, 6), np.nan))


@given(st.integers(16, 4000), st.integers(16, 2200), st.floats(0, 0.6))
def test_a_squeezed_sky_keeps_every_row_and_gives_boxes_back(width, height, sky):
    framing = Framing.squeezed((width, height), 360_000, sky)
    box = np.array([[0.2, 0.1, 0.7, 0.9]]) * [width, height, width, height]
    assert framing.to_image(framing.to_input(box)) == pytest.approx(box)
    assert np.prod(framing.size) < 1.1 * 360_000
    assert (framing.lay_out(np.full((height, width, 3), 255, np.uint8)) == 255).all()


@pytest.mark.parametrize(
    "framing",
    [Framing.letterboxed((1920, 600), (640, 640)), Framing.squeezed((1920, 600), 360_000, 0.35)],
)
def test_a_box_lies_where_its_pixels_are_laid(framing):
    image = np.zeros((600, 1920, 3), np.uint8)
    image[60:450, 300:900] = 255
    x, y, width, height = cv2.boundingRect(np.uint8(framing.lay_out(image)[..., 0] > 127))
    assert framing.to_input(np.array([[300, 60, 900, 450]]))[0] == pytest.approx(
        [x, y, x + width, y + height], abs=1
    )


def test_the_fp16_file_for_gpus_finds_the_same_boxes_at_any_size(command, tmp_path):
    command("export-detector", "--precision", "fp16", "-o", tmp_path / "half.onnx")
    assert (tmp_path / "half.onnx").stat().st_size < 100e6
    image = next(islice(open_drive(SAMPLE, DriveSettings()).frames(), 42, None)).image()
    half = Detector(DetectorSettings(detector=tmp_path / "half.onnx", provider="cpu"))
    half.warm_up()
    found, sure = half.detect(image), Detector(DetectorSettings(min_score=0.95)).detect(image)
    assert len(sure) > 1
    assert match(sure.boxes, found.boxes, 0.7).min() >= 0
    assert half.appearance(found, image).shape == (len(found), 256)


def test_a_rider_and_their_bicycle_are_one_object():
    boxes = [[110, 50, 150, 170], [90, 110, 170, 200], [180, 60, 220, 200]]
    found = with_riders_mounted(
        Detections.of(boxes, [0.9, 0.7, 0.8], ["person", "bicycle", "person"])
    )
    assert found.labels.tolist() == ["bicycle", "person"]
    assert found.boxes[0].tolist() == [90, 50, 170, 200]


def test_a_van_that_is_both_car_and_truck_is_one_object():
    found = Detections.of([[0, 0, 100, 80]] * 3, [0.7, 0.9, 0.8], ["car", "truck", "person"])
    assert sorted(without_duplicates(found).labels) == ["person", "truck"]


@pytest.mark.skipif(not failure("cuda"), reason="CUDA loads here")
def test_a_provider_that_is_asked_for_is_never_replaced_silently(tmp_path):
    with pytest.raises(InputError, match="provider cuda"):
        detect(tmp_path, table("v8"), provider="CUDA")


def test_the_default_detector_finds_the_sample_drives_pedestrian_and_lorry():
    drive = open_drive(SAMPLE, DriveSettings())
    frame, truth = next(islice(drive.frames(), 42, None)), drive.truth()
    found = Detector(DetectorSettings()).detect(frame.image())
    person, lorry = match(truth.boxes[truth.rows_at(frame.stamp)][[0, 2]], found.boxes, 0.45)
    assert min(person, lorry) >= 0
    assert found.labels[[person, lorry]].tolist() == ["person", "truck"]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_cameras_image_is_detected_upright_and_its_boxes_turned_back(tmp_path, quarters):
    path, image = (
        constant_detector(tmp_path / "yolo.onnx", table("nms-free") - [60, 30, 60, 30, 0, 0]),
        np.zeros((300, 500, 3), np.uint8),
    )
    upright = Detector(DetectorSettings(detector=path)).detect(image).boxes[0].round().astype(int)
    image[upright[1] : upright[3], upright[0] : upright[2]] = 1
    taken = np.ascontiguousarray(np.rot90(image, quarters))
    detector = Detector(DetectorSettings(detector=path, camera_roll=(90, 180, -90)[quarters - 1]))
    rows, columns, _ = taken.nonzero()
    expected = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert detector.detect(taken).boxes[0] == pytest.approx(expected, abs=0.6)
