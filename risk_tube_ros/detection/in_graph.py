"""A detector on a GPU: fixed shapes, with framing and preprocessing as nodes before its own."""

from hashlib import sha256
from itertools import pairwise
from pathlib import Path

import numpy as np
from onnx import TensorProto

from risk_tube_ros.detection.framing import CAMERA_INPUT, GREY, Framing
from risk_tube_ros.detection.preprocessing import Preprocessing
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.graphs import Graph
from risk_tube_ros.support.pictures import scaling_steps
from risk_tube_ros.support.providers import tensorrt_options
from risk_tube_ros.support.sessions import Feeds, Session, cuda_session

LEAST_OPSET = 11  # for Resize and Pad as they are used here
UNUSED = np.zeros(0, np.float32)


def for_camera(
    path: Path, feeds: Feeds, name: str, framing: Framing, preprocessing: Preprocessing | None
) -> tuple[Graph, Feeds]:
    """A detector with the shapes of `feeds`, and noise to try it on. Unless the file is too old,
    CAMERA_INPUT replaces its input `name`."""
    graph, rng = Graph(path, feeds), np.random.default_rng(0)
    if graph.opset < LEAST_OPSET:
        return graph, {**feeds, name: rng.random(feeds[name].shape).astype(feeds[name].dtype)}
    image = rng.integers(0, 256, (1, framing.down[0, -1], framing.across[0, -1], 3), np.uint8)
    canvas = _laid_out(graph, graph.new_input(CAMERA_INPUT, image), framing)
    graph.feed(name, _preprocessed(graph, canvas, preprocessing))
    return graph, {CAMERA_INPUT: image} | {key: feeds[key] for key in feeds if key != name}


def gpu_session(graph: Graph, feeds: Feeds, provider: str) -> Session:
    model = graph.serialised()
    if provider == "tensorrt":
        options = tensorrt_options(sha256(model).hexdigest(), graph.half)
        return Session(model, provider, tensorrt=options)
    return cuda_session(model, feeds) if graph.replayable else Session(model, provider)


def _laid_out(graph: Graph, image: str, framing: Framing) -> str:
    """Framing.lay_out, from [1, height, width, 3] bytes to [1, 3, height, width] floats."""
    add = graph.prepend
    planes = add("Transpose", add("Cast", image, to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
    (_, width), (left, right) = framing.across
    bands = []
    for (first, top), (last, bottom) in pairwise(framing.down.T):
        band = add("Slice", planes, _indices(first), _indices(last), _indices(2))
        for columns, rows in scaling_steps((width, last - first), (right - left, bottom - top)):
            band = add("Resize", band, UNUSED, UNUSED, _indices(1, 3, rows, columns), mode="linear")
        bands.append(band)
    after = np.subtract(framing.size, (right, framing.down[1, -1]))
    margins = _indices(0, 0, framing.down[1, 0], left, 0, 0, *after[::-1])
    return add("Pad", add("Concat", *bands, axis=2), margins, np.array(GREY, np.float32))


def _preprocessed(graph: Graph, canvas: str, preprocessing: Preprocessing | None) -> str:
    """Preprocessing.tensor; or without one, the pixels in the order that our own exports take."""
    add = graph.prepend
    if preprocessing is None:
        return add("Transpose", add("Round", canvas), perm=[0, 2, 3, 1])
    if preprocessing.rgb:
        canvas = add("Gather", canvas, _indices(2, 1, 0), axis=1)
    black, white = (preprocessing.tensor(np.full((1, 1, 3), x, np.uint8)) for x in (0, 255))
    return add("Add", add("Mul", canvas, (white - black) / np.float32(255)), black)


def _indices(*values: int) -> Array:
    return np.array(values, np.int64)
