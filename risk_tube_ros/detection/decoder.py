"""All that must be known of a file to get named boxes from it, and the ways it might be read."""

from dataclasses import dataclass, replace

from risk_tube_ros.detection import tuning
from risk_tube_ros.detection.framing import Framing, Size
from risk_tube_ros.detection.layouts import Boxes, Layout, Scores, layout_of_logits, layout_of_table
from risk_tube_ros.detection.network import Network
from risk_tube_ros.detection.preprocessing import IMAGENET, RT_DETR, YOLO, Preprocessing
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.labels import (
    BACKGROUND,
    COCO,
    COCO91,
    UNKNOWN,
    label_of_name,
)
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

MASK_STRIDE, USUAL_MASKS = 4, 32  # of a segmenting YOLO's prototypes

Labels = tuple[str, ...]  # by class index; empty if the classes have no names


@dataclass(frozen=True)
class Decoder:
    layout: Layout
    preprocessing: Preprocessing
    labels: Labels
    min_score: float  # unless the user sets another

    def detections(self, output: Array, framing: Framing, min_score: float | None) -> Detections:
        """Boxes of all classes in the image's pixels, with their duplicates."""
        boxes, scores, classes = self.layout.decode(
            output, framing.size, min_score or self.min_score
        )
        labels = (self.labels[at] if 0 <= at < len(self.labels) else UNKNOWN for at in classes)
        found = Detections.of(framing.to_image(boxes), scores, labels)
        return found[(found.boxes[:, 2:] - found.boxes[:, :2] >= 1).all(1)]


def first_preprocessing(network: Network) -> Preprocessing:
    """The best guess before the file has been run."""
    if "dets" in network.split_outputs:
        return IMAGENET
    return RT_DETR if network.split_outputs else YOLO


def likely_decoders(network: Network, output: Array, size: Size, names: Labels) -> list[Decoder]:
    """One for each way to name the classes in the output of the network's last run."""
    layout = _layout(network, output, size, len(names))
    usual = tuning.MIN_SOFTMAX_SCORE if layout.scores is Scores.SOFTMAX else tuning.MIN_SCORE
    min_score = float(network.metadata.get("min_score", usual))
    # Label sets are used both with their background class and without.
    options = [names, *[names[1:]] * (names[0] == BACKGROUND)] if names else [COCO, COCO91]
    fitting = [each for each in options if layout.class_count in (None, len(each))]
    if names and not fitting:
        raise InputError(
            f"the detector's output of {list(output.shape)} scores {layout.class_count} classes "
            f"as {layout.name}, but {len(names)} are named: set classes to one name for each"
        )
    return [
        Decoder(layout, layout.preprocessings[0], tuple(map(label_of_name, each)), min_score)
        for each in fitting or [()]
    ]


def _mask_count(network: Network, size: Size) -> int:
    """How many prototypes of masks the last run gave, as a segmenting YOLO's does."""
    further = network.feature_map()
    if further is not None and further.shape[:0:-1] == tuple(n // MASK_STRIDE for n in size):
        return len(further)
    return USUAL_MASKS if network.metadata.get("task") == "segment" else 0


def _layout(network: Network, output: Array, size: Size, classes: int) -> Layout:
    if not network.split_outputs:
        return layout_of_table(output, size, classes, _mask_count(network, size))
    if "scores" in network.split_outputs:
        return Layout("RT-DETR", Boxes.CORNERS, Scores.BEST, (RT_DETR,), 6)
    layout = layout_of_logits(output)
    if "dets" in network.split_outputs:
        return replace(layout, name="RF-DETR", preprocessings=(IMAGENET,))
    return layout
