"""Edits of ONNX graphs. Only a GPU needs them, and with them the `onnx` package."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx import TensorProto, helper, numpy_helper

from risk_tube_ros.support.arrays import Array

# The CPU waits for their results, so they cannot be replayed.
UNREPLAYABLE = {"NonMaxSuppression", "NonZero", "Unique", "Compress", "If", "Loop", "Scan"}


class Graph:
    """A model whose inputs get the shapes of `feeds`, so that all work on shapes is done once."""

    def __init__(self, path: Path, feeds: Mapping[str, Array]) -> None:
        self.model = onnx.load(path)
        self._added = 0
        for each in self.model.graph.input:
            if each.name in feeds:
                each.CopyFrom(_declared(each.name, feeds[each.name]))

    @property
    def opset(self) -> int:
        return max(each.version for each in self.model.opset_import if not each.domain)

    @property
    def replayable(self) -> bool:
        return UNREPLAYABLE.isdisjoint(node.op_type for node in self.model.graph.node)

    @property
    def half(self) -> bool:
        """Whether it has weights in FP16."""
        return any(each.data_type == TensorProto.FLOAT16 for each in self.model.graph.initializer)

    def serialised(self) -> bytes:
        return self.model.SerializeToString()

    def new_input(self, name: str, like: Array) -> str:
        self.model.graph.input.append(_declared(name, like))
        return name

    def prepend(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add a node before the model's own, and return its output. Arrays become constants."""
        names = [
            each
            if isinstance(each, str)
            else self._add("Constant", [], value=numpy_helper.from_array(each))
            for each in inputs
        ]
        return self._add(operator, names, **attributes)

    def feed(self, name: str, value: str) -> None:
        """Replace the input `name` by a prepended node's output, cast to its type."""
        graph = self.model.graph
        declared = next(each for each in graph.input if each.name == name)
        self._add("Cast", [value], name, to=declared.type.tensor_type.elem_type)
        graph.input.remove(declared)

    def _add(
        self, operator: str, inputs: Sequence[str], output: str = "", **attributes: Any
    ) -> str:
        name = f"prepended/{self._added}"
        node = helper.make_node(operator, inputs, [output or name], name, **attributes)
        self.model.graph.node.insert(self._added, node)
        self._added += 1
        return output or name


def _declared(name: str, like: Array) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(like.dtype), like.shape
    )
