import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, save

from risk_tube_ros.detection.framing import CAMERA_INPUT, Framing
from risk_tube_ros.detection.in_graph import for_camera
from risk_tube_ros.detection.preprocessing import PREPROCESSINGS, YOLO
from risk_tube_ros.support.providers import tensorrt_options
from risk_tube_ros.support.sessions import Session

SIDES = st.integers(40, 900)


def mirror(folder, kind, opset=17):
    """A network that gives its input back."""
    ends = [[helper.make_tensor_value_info(name, kind, list("nabc"))] for name in ("x", "y")]
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "mirror", *ends)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    save(model, path := folder / f"{kind}-{opset}.onnx")
    return path


def picture(width, height):
    coarse = np.random.default_rng(width).integers(0, 256, (height // 3, width // 3, 3), np.uint8)
    return cv2.resize(coarse, (width, height))


def through_graph(path, expected, image, framing, preprocessing):
    graph, feeds = for_camera(path, {"x": expected}, "x", framing, preprocessing)
    assert feeds.keys() == {CAMERA_INPUT}
    (session := Session(graph.serialised())).run({CAMERA_INPUT: image[None]})
    return session.output(0)


@given(SIDES, SIDES, st.sampled_from(PREPROCESSINGS), st.sampled_from([11, 13, 19]))
def test_the_graph_prepares_an_image_as_the_cpu_does(tmp_path, width, height, steps, opset):
    image, framing = picture(width, height), steps.framing((width, height), (192, 128))
    expected = steps.tensor(framing.lay_out(image))
    got = through_graph(mirror(tmp_path, TensorProto.FLOAT, opset), expected, image, framing, steps)
    grey_level = np.ptp(steps.tensor(np.array([[[0] * 3, [1] * 3]], np.uint8)), axis=3).max()
    assert np.abs(got - expected).max() < 2 * grey_level  # OpenCV rounds after each halving


@given(SIDES, SIDES, st.floats(0, 0.6))
def test_the_graph_squeezes_the_sky_as_the_cpu_does(tmp_path, width, height, sky):
    image, framing = picture(width, height), Framing.squeezed((width, height), 50_000, sky)
    expected = framing.lay_out(image)[None]
    got = through_graph(mirror(tmp_path, TensorProto.UINT8), expected, image, framing, None)
    assert np.abs(got - expected.astype(int)).max() <= 2


def test_a_file_too_old_for_those_nodes_keeps_its_input(tmp_path):
    framing, feeds = YOLO.framing((64, 48), (32, 32)), {"x": np.zeros((1, 3, 32, 32), "f4")}
    graph, noise = for_camera(mirror(tmp_path, TensorProto.FLOAT, 9), feeds, "x", framing, YOLO)
    (session := Session(graph.serialised())).run(noise)
    assert session.onnx.get_inputs()[0].shape == [1, 3, 32, 32]
    assert session.output(0).std() > 0


def test_tensorrt_keeps_engines_by_hash_and_halves_only_a_file_in_fp16(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    full, half = tensorrt_options("aa", half=False), tensorrt_options("bb", half=True)
    assert full["trt_engine_cache_path"] != half["trt_engine_cache_path"]
    assert "trt_fp16_enable" in half.keys() - full.keys()
