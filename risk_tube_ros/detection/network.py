"""A detector's ONNX file: an image in, and one table of candidate boxes out."""

import ast
from pathlib import Path

import numpy as np

from risk_tube_ros.detection.framing import CAMERA_INPUT, Framing, Size
from risk_tube_ros.detection.preprocessing import Preprocessing
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.sessions import Feeds, Session

USUAL_SIDE = 640  # pixels, for an input that takes any size
PREPARED = 4  # framings that a GPU keeps a session for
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
        self.path, self.provider = path, provider
        # TensorRT would build an engine for each size, so it only gets the camera's.
        self._any_size = Session(path, "cpu" if provider == "cpu" else "cuda", threads)
        self._last, session = self._any_size, self._any_size.onnx
        self._prepared: dict[object, tuple[Session, Feeds]] = {}
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.pixels = int(self.metadata.get("pixels", 0))  # only our own exports have it
        outputs = [each.name for each in session.get_outputs()]
        self.split_outputs = next((each for each in SPLIT_OUTPUTS if {*outputs} >= {*each}), ())
        self._table = [outputs.index(name) for name in self.split_outputs] or [0]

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
        self._image = images[0].name
        plain = len(self._inputs) == 1 and not self.split_outputs
        self._further = range(1, len(outputs) if plain else 0)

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

    def run(self, image: Array, framing: Framing, preprocessing: Preprocessing) -> Array:
        """The output for a BGR image: [1, rows, columns] if all is well."""
        return self._run(
            self._any_size, self._feeds(framing.lay_out(image), preprocessing), framing
        )

    def run_stream(self, image: Array, framing: Framing, preprocessing: Preprocessing) -> Array:
        """The same for one of many alike. A GPU takes seconds to prepare for the first."""
        if self.provider == "cpu":
            return self.run(image, framing, preprocessing)
        if (key := (framing.key, preprocessing)) not in self._prepared:
            kept = list(self._prepared.items())[1 - PREPARED :]
            self._prepared = dict([*kept, (key, self._prepare(framing, preprocessing))])
        session, feeds = self._prepared[key]
        if CAMERA_INPUT not in feeds:
            return self._run(session, self._feeds(framing.lay_out(image), preprocessing), framing)
        return self._run(session, {**feeds, CAMERA_INPUT: image[None]}, framing)

    def feature_map(self) -> Array | None:
        """The last run's further output of (channels, rows, columns), if there is one."""
        return next((x[0] for x in map(self._last.output, self._further) if np.ndim(x) == 4), None)

    def _prepare(self, framing: Framing, preprocessing: Preprocessing) -> tuple[Session, Feeds]:
        from risk_tube_ros.detection.in_graph import for_camera, gpu_session

        own = self._feeds(np.zeros((*framing.size[::-1], 3), np.uint8), preprocessing)
        steps = framing, None if self.pixels else preprocessing
        graph, feeds = for_camera(self.path, own, self._image, *steps)
        return gpu_session(graph, feeds, self.provider), feeds

    def _run(self, session: Session, feeds: Feeds, framing: Framing) -> Array:
        try:
            session.run(feeds)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            width, height = framing.size
            raise InputError(
                f"{self.path.name} failed on an input of {width}x{height}: {error}"
            ) from None
        self._last, outputs = session, [session.output(index) for index in self._table]
        return self._joined(outputs) if self.split_outputs else outputs[0]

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
