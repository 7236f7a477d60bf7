"""How well boxes hold their objects."""

import io
from contextlib import redirect_stdout

import numpy as np

from risk_tube_ros.detection.extension import Extension, extended
from risk_tube_ros.evaluation.boxes.pairs import BoxPairs, TrueBoxes
from risk_tube_ros.geometry.boxes import OUTWARD, area, iog, iou, sides
from risk_tube_ros.geometry.road_users import LABELS
from risk_tube_ros.support.arrays import Array

DETECTED = 0.5  # IoU
SLACK = 0.5  # pixels by which a contained object may stand out
ALPHAS = np.arange(1, 10) / 10
COCO_KEYS = "image_id", "category_id", "bbox", "score"
TABLE_1 = "alpha", "k", "kw max", "kh max", "kw mean", "kh mean"


def well_matched(found: BoxPairs, least_iou: float = DETECTED) -> Array:
    return np.nan_to_num(iou(found.boxes, found.truth)) >= least_iou


def needed_margins(found: BoxPairs) -> Array:
    """(N, 4): what each side lacks, as a share of the box's size."""
    return ((found.truth - found.boxes) * OUTWARD - SLACK) / sides(found.boxes)


def with_margins(found: BoxPairs, margins: Array | float) -> Array:
    return extended(found.boxes, np.asarray(margins), found.bounds)


def extend(extension: Extension, found: BoxPairs, containment: float | None = None) -> Array:
    margins = extension.margins(found.features, found.kinds, found.appearance, containment)
    return with_margins(found, margins)


def overlap_figures(found: BoxPairs, boxes: Array) -> dict[str, float]:
    """Over the objects that the tight boxes detect."""
    rows = well_matched(found)
    truth, tight, boxes = found.truth[rows], found.boxes[rows], boxes[rows]
    uncovered, before = ((1 - iog(truth, each)).sum() for each in (boxes, tight))
    return {
        "IoU": iou(truth, boxes).mean(),
        "IOG": iog(truth, boxes).mean(),
        "uncovered area removed": 1 - uncovered / (before + 1e-9),
        "containment": ((truth - boxes) * OUTWARD <= SLACK + 1e-6).all(1).mean(),
        "area": (area(boxes) / area(tight)).mean(),
    }


def detection_figures(found: BoxPairs, boxes: Array, labelled: TrueBoxes) -> dict[str, float]:
    """Precision, recall, AP for each class and their mean, at an IoU of 0.5, by pycocotools."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    kinds, images = np.unique(labelled.kinds).tolist(), np.union1d(found.images, labelled.images)

    def index(rows: BoxPairs | TrueBoxes, corners: Array, scores: Array) -> COCO:
        rectangles = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
        numbers = images.searchsorted(rows.images).tolist()
        table = zip(numbers, rows.kinds.tolist(), rectangles, scores.tolist(), strict=True)
        items = (dict(zip(COCO_KEYS, row, strict=True), area=1, iscrowd=0) for row in table)
        coco = COCO()
        coco.dataset = {
            "images": [{"id": number} for number in range(len(images))],
            "categories": [{"id": kind} for kind in kinds],
            "annotations": [{"id": number, **item} for number, item in enumerate(items, 1)],
        }
        coco.createIndex()
        return coco

    with redirect_stdout(io.StringIO()):
        truth = index(labelled, labelled.boxes, np.ones(len(labelled)))
        run = COCOeval(truth, index(found, boxes, found.scores), "bbox")
        run.params.iouThrs = np.array([DETECTED])
        run.params.areaRng = [[0, 2]]
        run.params.maxDets = [1000]
        run.evaluate()
        run.accumulate()
    hits = sum((each["dtMatches"] > 0).sum() for each in run.evalImgs if each)
    precisions = run.eval["precision"][0, :, :, 0, 0].mean(0)
    return {
        "precision": hits / np.isin(found.kinds, kinds).sum(),
        "recall": hits / len(labelled),
        **{f"AP {LABELS[kind]}": value for kind, value in zip(kinds, precisions, strict=True)},
        "mAP@0.5": precisions.mean(),
    }


def extension_factors(found: BoxPairs) -> list[dict[str, float]]:
    """The paper's Table 1: the factors about the centre that boxes need, by IoU threshold."""
    table = []
    for alpha in ALPHAS:
        if len(rows := found[well_matched(found, alpha)]):
            lacking = ((rows.truth - rows.boxes) * OUTWARD / sides(rows.boxes)).clip(0)
            factors = 1 + 2 * np.maximum(lacking[:, :2], lacking[:, 2:])
            figures = alpha, 2 / alpha - 1, *factors.max(0), *factors.mean(0)
            table.append(dict(zip(TABLE_1, figures, strict=True)))
    return table
