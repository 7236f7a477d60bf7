"""Ground-truth labels for the tracks of each frame."""

from dataclasses import dataclass

import numpy as np

from risk_tube_ros.drives.drive import Truth
from risk_tube_ros.geometry.boxes import match
from risk_tube_ros.geometry.risk import (
    HORIZON,
    STEP,
    STEP_MIDDLES,
    STEPS,
    TICK,
    Category,
    Sightings,
    true_categories,
    true_risks,
)
from risk_tube_ros.prediction.phantoms import PHANTOM_IDS
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.support.arrays import Array, Rows

DETECTED_IOU, TRACKED_IOU = 0.5, 0.3
NOBODY = -1
UNKNOWN = -1  # in place of a Kind or a Category
HIDDEN_AFTER = 0.45  # s without a box
PHANTOM_REACH = 2.5  # m along the path between a phantom and whom it stands for, plus 15% of range
BASELINE = 0.4  # s over which true velocities are taken


@dataclass(frozen=True)
class Labels(Rows):
    """One row for each track, and then one for each object in view that has none."""

    actors: Array  # the true object's id, or NOBODY
    in_view: Array  # the row stands for an object in view
    detected: Array  # and an input box lies on that object
    kinds: Array
    boxes: Array  # (N, 4) true; NaN unless in view
    steps: Array  # (N, STEPS)
    categories: Array
    positions: Array  # (N, STEPS) complex, in the ego frame; NaN where unknown
    distances: Array  # along the course, from the camera to the footprint; NaN where unknown
    closing_speeds: Array

    @classmethod
    def of_nobody(cls, count: int) -> "Labels":
        """Rows that stand for no object."""
        return cls(
            actors=np.full(count, NOBODY),
            in_view=np.zeros(count, bool),
            detected=np.zeros(count, bool),
            kinds=np.full(count, UNKNOWN),
            boxes=np.full((count, 4), np.nan),
            steps=np.zeros((count, STEPS), bool),
            categories=np.full(count, UNKNOWN),
            positions=np.full((count, STEPS), np.nan, complex),
            distances=np.full(count, np.nan),
            closing_speeds=np.full(count, np.nan),
        )


class Labeller:
    def __init__(self, truth: Truth, warm_up: float) -> None:
        self.truth, self._start = truth, truth.ego.times[0] + warm_up - TICK
        seen = truth.sightings
        order = np.argsort(seen.ids, kind="stable")
        ids, starts = np.unique(seen.ids[order], return_index=True)
        lives = zip(ids.tolist(), np.split(order, starts[1:]), strict=False)
        self._lives = {key: (seen.times[rows], seen.centres[rows]) for key, rows in lives}
        self._followed: dict[int, int] = {}  # track id -> the object that it was last on

    def covers(self, frame: Frame) -> bool:
        """Whether the drive goes on for long enough to label this frame."""
        if frame.stamp < self._start:
            return False
        if self.truth.given is not None:
            return frame.stamp_ns in self.truth.given
        return bool(frame.stamp + HORIZON - 0.1 - TICK <= self.truth.ego.times[-1])

    def label(self, now: Scene) -> Labels:
        frame = now.frame.source
        assert frame.detections is not None
        truth, rows = self.truth, self.truth.rows_at(now.stamp)
        present, boxes, hidden = truth.sightings[rows], truth.boxes[rows], truth.hidden[rows]
        risks = (
            {} if truth.given else true_risks(truth.ego, truth.sightings, now.stamp, now.settings)
        )
        steps = np.array([risks.get(key, [False] * STEPS) for key in [*present.ids, NOBODY]])

        # Index -1 picks the last row of each padded table below, which says "nobody".
        visible = np.flatnonzero(np.isfinite(boxes[:, 0]))
        detected = np.zeros(len(present) + 1, bool)
        detected[visible] = match(boxes[visible], frame.detections.boxes, DETECTED_IOU) >= 0
        objects, in_view = self._objects(now, present, boxes, visible)
        motion = self._motion(now, present, np.unique(objects[objects >= 0]))
        positions, distances, closing, categories = (column[objects] for column in motion)

        tracks, labels = now.tracks, steps[objects]
        count, phantoms = len(tracks), np.flatnonzero(tracks.phantom)
        categories[:count][tracks.phantom | (tracks.time_since_update > HIDDEN_AFTER)] = (
            Category.OCCLUSION
        )
        lurking = hidden & ~detected[:-1] & steps[:-1].any(1)
        if len(phantoms) and lurking.any():
            near = self._stands_for(now, phantoms, present[lurking])
            labels[phantoms] = near @ steps[:-1][lurking]
        actors = np.append(present.ids, NOBODY)[objects]
        if truth.given is not None:
            actors[phantoms] = tracks.ids[phantoms] - PHANTOM_IDS
            for key, (own_steps, category) in truth.given[frame.stamp_ns].items():
                labels[actors == key], categories[actors == key] = own_steps, category
        kinds = np.append(present.kinds, 0)[objects]
        kinds[:count] = np.where(objects[:count] < 0, tracks.kinds, kinds[:count])
        return Labels(
            actors=actors,
            in_view=in_view,
            detected=detected[objects] & in_view,
            kinds=kinds,
            boxes=np.vstack([boxes, np.full(4, np.nan)])[np.where(in_view, objects, -1)],
            steps=labels,
            categories=categories,
            positions=positions,
            distances=distances,
            closing_speeds=closing,
        )

    def _objects(
        self, now: Scene, present: Sightings, boxes: Array, visible: Array
    ) -> tuple[Array, Array]:
        """For each row of the labels, its row in `present`, and whether their boxes match."""
        tracks = now.tracks[~now.tracks.phantom]
        track_of = match(boxes[visible], now.frame.camera.to_source(tracks.boxes), TRACKED_IOU)
        objects = np.full(len(now.tracks), -1)
        objects[track_of[track_of >= 0]] = visible[track_of >= 0]
        in_view = objects >= 0

        # A track that has lost its box still stands for its object, unless another has taken over.
        free = {key: row for row, key in enumerate(present.ids.tolist()) if row not in objects}
        for row in np.flatnonzero(~in_view[: len(tracks)] & tracks.coasting):
            objects[row] = free.get(self._followed.get(int(tracks.ids[row]), NOBODY), -1)
        pairs = np.array([now.tracks.ids[objects >= 0], present.ids[objects[objects >= 0]]])
        self._followed = dict(pairs.T.tolist())
        missed = visible[track_of < 0]
        return np.append(objects, missed), np.append(in_view, np.ones(len(missed), bool))

    def _motion(self, now: Scene, present: Sightings, rows: Array) -> tuple[Array, ...]:
        """Future positions, distance, closing speed and Category for `rows` of `present`."""
        ego, size = self.truth.ego_at(now.stamp), len(present) + 1
        positions = np.full((size, STEPS), np.nan, complex)
        velocities = np.full(size, np.nan, complex)
        for row in rows:
            times, centres = self._lives[int(present.ids[row])]
            positions[row] = np.interp(now.stamp + STEP_MIDDLES, times, centres, right=np.nan)
            span = np.clip(now.stamp + np.array([-BASELINE, BASELINE]) / 2, times[0], times[-1])
            moved = np.diff(np.interp(span, times, centres))[0]
            velocities[row] = moved / max(span[1] - span[0], STEP / 10) / ego.heading

        distances, closing = np.full(size, np.nan), np.full(size, np.nan)
        categories, known = np.zeros(size, int), present[rows]
        along, _, tangents = now.path.line.locate(ego.to_local(known.outlines))
        distances[rows] = along.min(1)
        closing[rows] = ego.speed - (velocities[rows] / tangents[:, 0]).real
        motion = ego.to_local(known.centres), velocities[rows], known.sizes
        categories[rows] = true_categories(*motion, ego.speed, now.settings.vehicle_width)
        return ego.to_local(positions), distances, closing, categories

    def _stands_for(self, now: Scene, phantoms: Array, lurking: Sightings) -> Array:
        """(phantoms, lurking): which hidden objects are where each phantom is."""
        at = now.frenet[phantoms]
        centres = self.truth.ego_at(now.stamp).to_local(lurking.centres)
        along, left, _ = now.path.line.locate(centres)
        close = np.abs(at.along[:, None] - along) < PHANTOM_REACH + 0.15 * along
        return close & (at.left[:, None] * left > 0)
