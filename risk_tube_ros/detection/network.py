"""A detector's ONNX file: an image in, and one table of candidate boxes out."""

import ast
from pathlib import Path

import numpy as np

from risk_tube_ros.detection.framing import Size
from risk_tube_ros.detection.preprocessing import Preprocessing
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.sessions import BoundSession, open_session

USUAL_SIDE = 640  # pixels, for an input that takes any size
SIZES_INPUT, MASK_INPUT = "orig_target_sizes", "pixel_mask"
# Outputs that are laid side by side to make the table. Any other file gives it as its first.
SPLIT_OUTPUTS = (
    ("boxes", "scores", "labels"),  # RT-DETR's and D-FINE's own repositories
    ("dets", "labels"),  # RF-DETR, whose labels are logits
    ("pred_boxes", "logits"),  # transformers
    ("pred_boxes", "pred_logits"),
)
DTYPES = {
    "tensor(float16)": np.float16, "tensor(int32)": np.int32, "tensor(int64)": np.int64,
    "tensor(bool)": np.bool_,
}  # fmt: skip


class Network:
    """Our own exports take [1, height, width, 3] BGR bytes, and others [1, 3, height, width]."""

    def __init__(self, path: Path, provider: str, threads: int) -> None:
        self.path = path
        self._session = session = open_session(path, provider, threads)
        self.provider = str(session.get_providers()[0])
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.pixels = int(self.metadata.get("pixels", 0))  # only our own exports have it
        outputs = {each.name for each in session.get_outputs()}
        self.split_outputs = next((names for names in SPLIT_OUTPUTS if outputs >= set(names)), ())

        self._inputs = session.get_inputs()
        images = [each for each in self._inputs if each.name not in (SIZES_INPUT, MASK_INPUT)]
        shape = [n if isinstance(n, int) else None for each in images for n in each.shape]
        if len(images) != 1 or len(shape) != 4 or shape[3 if self.pixels else 1] not in (3, None):
            shapes = ", ".join(str(each.shape) for each in self._inputs)
            raise InputError(
                f"the detector {path} takes {shapes}: "
                "export it with one image of [1, 3, height, width]"
            )
        self._height, self._width = shape[1:3] if self.pixels else shape[2:]
        plain = len(self._inputs) == 1 and not self.split_outputs
        self._bound = BoundSession(session) if plain else None

    @property
    def size(self) -> Size:
        """The input's, with the usual length for a side that the file leaves open."""
        return self._width or USUAL_SIDE, self._height or USUAL_SIDE

    @property
    def any_size(self) -> bool:
        return not (self._width and self._height)

    def class_names(self) -> tuple[str, ...]:
        """From the metadata `names`. Mere numbers name nothing."""
        try:
            listed = ast.literal_eval(self.metadata.get("names", "[]"))
            names = tuple(str(listed[index]) for index in range(len(listed)))
        except (ValueError, SyntaxError, KeyError, TypeError):
            raise InputError(
                f"the class names in {self.path} cannot be read: set classes"
            ) from None
        return () if all(map(str.isdecimal, names)) else names

    def run(self, canvas: Array, preprocessing: Preprocessing) -> Array:
        """The output for BGR bytes of the input's size: [1, rows, columns] if all is well."""
        feeds = self._feeds(canvas, preprocessing)
        try:
            if self._bound:
                outputs = [self._bound.run(*feeds.values())]
            else:
                outputs = self._session.run(list(self.split_outputs), feeds)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            height, width = canvas.shape[:2]
            raise InputError(
                f"{self.path.name} failed on an input of {width}x{height}: {error}"
            ) from None
        return self._joined(outputs) if self.split_outputs else outputs[0]

    def feature_map(self) -> Array | None:
        """The last run's further output of (channels, rows, columns), if there is one."""
        return self._bound.feature_map() if self._bound else None

    def _feeds(self, canvas: Array, preprocessing: Preprocessing) -> dict[str, Array]:
        feeds: dict[str, Array] = {}
        for each in self._inputs:
            dtype = DTYPES.get(each.type, np.float32)
            if each.name == SIZES_INPUT:  # the input's own, so that boxes come in its pixels
                feeds[each.name] = np.array([canvas.shape[1::-1]], dtype)
            elif each.name == MASK_INPUT:  # nothing is padding
                sides = zip(each.shape, (1, *canvas.shape[:2]), strict=False)
                feeds[each.name] = np.ones(
                    [n if isinstance(n, int) else m for n, m in sides], dtype
                )
            elif self.pixels:
                feeds[each.name] = canvas[None]
            else:
                feeds[each.name] = preprocessing.tensor(canvas).astype(dtype, copy=False)
        return feeds

    def _joined(self, outputs: list[Array]) -> Array:
        boxes, *others = outputs
        if boxes.shape[2:] == (4,) and all(
            each.ndim <= 3 and each.shape[:2] == boxes.shape[:2] for each in others
        ):
            return np.dstack(outputs)
        shapes = ", ".join(
            f"{name} {list(each.shape)}"
            for name, each in zip(self.split_outputs, outputs, strict=True)
        )
        raise InputError(f"the detector's outputs are {shapes}: export it with boxes of [1, N, 4]")
