"""Predictions beside the truth, in one table from which every figure is computed."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from risk_tube_ros.conformal.buffer_zones import BufferZones, groups_of
from risk_tube_ros.evaluation.labels import NOBODY, Labels
from risk_tube_ros.prediction.prediction import Prediction
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.tubes.estimates import Estimates

UNTRACKED = -30.0  # the logit of an object without a track


@dataclass(frozen=True)
class Outcomes(Rows):
    """For each labelled frame, one row per track and one per object in view that has none."""

    drives: Array  # a number for the drive's name, so the same scene counts once
    stamps: Array
    dt: Array  # since the last frame
    tracks: Array  # id, or NOBODY
    actors: Array  # likewise
    in_view: Array
    detected: Array
    phantom: Array
    kinds: Array  # true
    groups: Array  # as tracked
    categories: Array  # predicted
    truth: Array  # (N, STEPS)
    logits: Array  # (N, STEPS)
    tube_scores: Array  # (N, STEPS)
    states: Array  # (N, STEPS)
    ranges: Array  # m: true if known, else estimated
    ego_speeds: Array
    trust: Array  # in the plan
    blind: Array  # without odometry
    region_errors: Array  # (N, STEPS); see tubes/estimates.py
    region_areas: Array  # (N, STEPS) m^2 at a margin of 1
    gap_errors: Array
    time_errors: Array
    constant_velocity: Array  # (N, STEPS) the tracker's extrapolation as scores; -inf if untracked

    @classmethod
    def of(cls, drive: str, now: Scene, labels: Labels, prediction: Prediction) -> "Outcomes":
        """With every state clear."""
        rows, count = cls.unscored(drive, now, labels), len(now.tracks)
        own, estimates = labels[:count], Estimates.of(now, prediction)
        bumper = now.settings.camera_to_bumper
        rows.categories[:count] = prediction.categories
        rows.logits[:count] = prediction.logits
        rows.tube_scores[:count] = prediction.tube_scores
        rows.region_errors[:count] = estimates.region_errors(own.positions)
        rows.region_areas[:count] = np.pi * estimates.spreads.prod(-1)
        rows.gap_errors[:count] = estimates.gap_errors(own.distances)
        rows.time_errors[:count] = estimates.time_errors(own.distances, own.closing_speeds, bumper)
        return rows

    @classmethod
    def unscored(cls, drive: str, now: Scene, labels: Labels) -> "Outcomes":
        """What is known without a model. The categories are the true ones."""
        tracks, rows, steps = now.tracks, len(labels), labels.steps.shape

        def padded(column: Array, filler: object = np.nan) -> Array:
            table = np.full((rows, *column.shape[1:]), filler, column.dtype)
            table[: len(column)] = column
            return table

        groups = groups_of(labels.kinds, np.zeros(rows, bool))
        groups[: len(tracks)] = groups_of(tracks.kinds, tracks.phantom)
        return cls(
            drives=np.full(rows, crc32(drive.encode())),
            stamps=np.full(rows, now.stamp),
            dt=np.full(rows, now.frame.dt),
            tracks=padded(tracks.ids, NOBODY),
            actors=labels.actors,
            in_view=labels.in_view,
            detected=labels.detected,
            phantom=padded(tracks.phantom, False),
            kinds=labels.kinds,
            groups=groups,
            categories=labels.categories.copy(),
            truth=labels.steps,
            logits=np.full(steps, UNTRACKED, np.float32),
            tube_scores=np.full(steps, UNTRACKED, np.float32),
            states=np.zeros(steps, np.int8),
            ranges=np.where(
                np.isnan(labels.distances), padded(now.frenet.near_end), labels.distances
            ),
            ego_speeds=np.full(rows, now.ego.speed),
            trust=np.full(rows, now.path.trust, np.int8),
            blind=np.full(rows, not now.motion.measured),
            region_errors=np.full(steps, np.nan, np.float32),
            region_areas=np.full(steps, np.nan, np.float32),
            gap_errors=np.full(rows, np.nan),
            time_errors=np.full(rows, np.nan),
            constant_velocity=padded(-now.future.outside.astype(np.float32), -np.inf),
        )

    @property
    def risky(self) -> Array:
        return self.truth.max(1)

    @property
    def individuals(self) -> Array:
        """A number for each true object of each drive; phantoms count by their own id."""
        return (self.drives << 31) + np.where(self.actors == NOBODY, self.tracks, self.actors)

    @property
    def risky_objects(self) -> int:
        """How many true objects are a risk in a frame in which they are detected."""
        return len(np.unique(self.individuals[self.risky & self.detected]))

    def object_weights(self, counted: Array) -> Array:
        """Shares of the `counted` rows that sum to 1 for each true object; 0 for the others."""
        _, index, frames = np.unique(self.individuals[counted], False, True, True)
        weights = np.zeros(len(self))
        weights[counted] = 1 / frames[index]
        return weights

    def judged(self, zones: BufferZones) -> "Outcomes":
        """With the states that these zones give, before any smoothing."""
        states = zones.states(self.logits, self.tube_scores, self.categories, self.groups)
        return replace(self, states=(states * (self.tracks != NOBODY)[:, None]).astype(np.int8))
