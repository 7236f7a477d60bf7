"""Real ONNX files whose answers are known."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

BOX = [288.0, 304, 352, 336]  # in the 640 x 640 input
CENTRED = [320, 320, 64, 32]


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
    return _saved(path, [_constant("output", output[None])], [1, *output.shape], **metadata)


def colour_detector(path):
    """Finds one car, whose box is larger for each unit of red, and further right for blue."""
    weights = np.zeros((3, 6), np.float32)
    weights[0, 2:4], weights[2, [0, 2]] = 300, 200
    return _saved(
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


def _constant(name, array):
    value = numpy_helper.from_array(np.asarray(array, np.float32))
    return helper.make_node("Constant", [], [name], value=value)


def _saved(path, nodes, shape, **metadata):
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 640, 640])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, shape)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, metadata)
    save(model, path)
    return path
