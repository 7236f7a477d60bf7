"""One box for each road user."""

import cv2
import numpy as np

from risk_tube_ros.detection import tuning
from risk_tube_ros.geometry.boxes import assign, shared_area
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.sensing.frame import Detections

# A vehicle that is called both car and truck is one object; a person in front of it is another.
FAMILIES = np.array([0, 1, 1, 2, 2, 2, 3])  # by Kind


def without_duplicates(found: Detections) -> Detections:
    if len(found) < 2:
        return found
    rectangles = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]])
    families = FAMILIES[found.kinds].tolist()
    kept = cv2.dnn.NMSBoxesBatched(
        rectangles.tolist(), found.scores.tolist(), families, 0, tuning.SAME_OBJECT
    )
    return found[np.ravel(kept).astype(int)]


def with_riders_mounted(found: Detections) -> Detections:
    """A rider and their bicycle or motorcycle become one box, of the two-wheeler's class."""
    kinds = found.kinds
    people, cycles = np.flatnonzero(kinds == Kind.PERSON), np.flatnonzero(FAMILIES[kinds] == 1)
    if not len(people) or not len(cycles):
        return found
    person, cycle = found.boxes[people, None], found.boxes[cycles]
    height = person[..., 3] - person[..., 1]
    overlap = shared_area(person, cycle) / (height * (person[..., 2] - person[..., 0]) + 1e-9)
    middle = (person[..., 0] + person[..., 2]) / 2
    astride = (overlap > 0.15) & (cycle[:, 0] < middle) & (middle < cycle[:, 2])
    astride &= person[..., 1] < cycle[:, 1]
    astride &= np.abs(cycle[:, 3] - person[..., 3] - 0.15 * height) < 0.35 * height
    rows, columns = assign(-overlap * astride, astride)
    riders, mounts = people[rows], cycles[columns]

    boxes, scores = found.boxes.copy(), found.scores.copy()
    boxes[mounts, :2] = np.minimum(boxes[mounts, :2], boxes[riders, :2])
    boxes[mounts, 2:] = np.maximum(boxes[mounts, 2:], boxes[riders, 2:])
    scores[mounts] = np.maximum(scores[mounts], scores[riders])
    return Detections(boxes, scores, found.labels)[np.delete(np.arange(len(found)), riders)]
