"""Real ONNX files that answer every image with the same table."""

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
    value = numpy_helper.from_array(np.asarray(output, np.float32)[None])
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["output"], value=value)],
        "constant",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 640, 640])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, value.dims)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, metadata)
    save(model, path)
    return path
