"""Real ONNX files whose answers are known."""

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

from risk_tube_ros.detection.trial import PICTURE, ROAD_USERS

BOX = [288.0, 304, 352, 336]  # in the 640 x 640 input
CENTRED = [320, 320, 64, 32]
WIDTH, HEIGHT = 256, 320  # of a picky detector's input, in which each framing differs
# How each family is fed: the trial picture's place in the input, and its pixels from RGB bytes.
FEEDS = {
    "yolo": ((0, 64, 256, 256), lambda rgb: rgb / 255),
    "yolox": ((0, 0, 256, 192), lambda rgb: rgb[..., ::-1]),
    "rt-detr": ((0, 0, 256, 320), lambda rgb: rgb / 255),
    "imagenet": (
        (0, 0, 256, 320),
        lambda rgb: (rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225],
    ),
}


def table(layout, classes=80, kind=2):
    if layout == "nms-free":
        output = np.zeros((300, 6))
        output[0] = [*BOX, 0.9, kind]
        return output
    output = np.zeros((25200, 5 + classes) if layout == "v5" else (8400, 4 + classes))
    output[:2, :4] = CENTRED  # twice, as before NMS
    output[:2, 4:5] = layout == "v5"
    output[:2, kind - classes] = 0.9, 0.8
    return output if layout == "v5" else output.T


def constant_detector(path, output, **metadata):
    return _yolo(path, [_constant("output", output[None])], [1, *output.shape], **metadata)


def colour_detector(path):
    """Finds one car, whose box is larger for each unit of red, and further right for blue."""
    weights = np.zeros((3, 6), np.float32)
    weights[0, 2:4], weights[2, [0, 2]] = 300, 200
    return _yolo(
        path,
        [
            helper.make_node("ReduceMean", ["images"], ["colour"], axes=[2, 3], keepdims=0),
            _constant("weights", weights[None]),
            _constant("base", [[[100, 200, 200, 300, 0.9, 2]]]),
            helper.make_node("MatMul", ["colour", "weights"], ["change"]),
            helper.make_node("Add", ["base", "change"], ["output"]),
        ],
        [1, 1, 6],
    )


def road_users_in_input(feed):
    """(3, 4) corners of the trial picture's person and two cars."""
    left, top, right, bottom = FEEDS[feed][0]
    scale = (right - left) / 320, (bottom - top) / 240
    return ROAD_USERS.boxes * np.tile(scale, 2) + [left, top, left, top]


def picky_detector(path, feed, seeing, blind, **metadata):
    """Gives the outputs `seeing` for the trial's picture fed as it likes, and otherwise `blind`.

    An output `shares` is scaled by a second input into `boxes`, as in RT-DETR's own repository.
    """
    (left, top, right, bottom), convert = FEEDS[feed]
    canvas = np.full((HEIGHT, WIDTH, 3), 114.0)
    picture = cv2.imread(str(PICTURE))[..., ::-1]
    canvas[top:bottom, left:right] = cv2.resize(picture, (right - left, bottom - top))
    wanted = convert(canvas).transpose(2, 0, 1)[None]
    nodes = [
        _constant("wanted", wanted),
        _constant("tolerance", 0.01 * np.abs(wanted).mean()),
        helper.make_node("Sub", ["images", "wanted"], ["difference"]),
        helper.make_node("Abs", ["difference"], ["errors"]),
        helper.make_node("ReduceMean", ["errors"], ["error"], keepdims=0),
        helper.make_node("Less", ["error", "tolerance"], ["sees"]),
    ]
    inputs = [_value("images", [1, 3, HEIGHT, WIDTH])]
    for name in seeing:
        choices = [f"{name} if seeing", f"{name} if blind"]
        nodes += map(_constant, choices, (seeing[name][None], blind[name][None]))
        nodes += [helper.make_node("Where", ["sees", *choices], [name])]
    if "shares" in seeing:
        inputs += [_value("orig_target_sizes", ["N", 2], TensorProto.INT64)]
        nodes += [
            helper.make_node("Cast", ["orig_target_sizes"], ["size"], to=TensorProto.FLOAT),
            helper.make_node("Concat", ["size", "size"], ["sizes"], axis=1),
            helper.make_node("Mul", ["shares", "sizes"], ["boxes"]),
        ]
    outputs = [_value("boxes" if name == "shares" else name, None) for name in seeing]
    return _saved(path, nodes, inputs, outputs, metadata)


def _constant(name, array):
    value = numpy_helper.from_array(np.asarray(array, np.float32))
    return helper.make_node("Constant", [], [name], value=value)


def _value(name, shape, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def _yolo(path, nodes, shape, **metadata):
    inputs, outputs = [_value("images", [1, 3, 640, 640])], [_value("output", shape)]
    return _saved(path, nodes, inputs, outputs, metadata)


def _saved(path, nodes, inputs, outputs, metadata):
    graph = helper.make_graph(nodes, "detector", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, metadata)
    save(model, path)
    return path
