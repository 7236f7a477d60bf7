"""Clocks: a steady rate with gaps in it, and tracks resampled at other moments than their own."""

from dataclasses import replace
from math import pi, tau

import numpy as np

from risk_tube_ros.geometry.risk import TICK, Sightings
from risk_tube_ros.support.arrays import Array

BRIDGED = 1.0  # s between two rows of a track, up to which it is interpolated
MAX_ROWS = 5_000_000


def period_of(times: Array) -> float:
    return round(float(np.median(np.diff(times))), 6) or 1e-6


def longest_gap(period: float) -> float:
    """The longest time between two rows of a track that does not interrupt it."""
    return max(BRIDGED, 1.5 * period) + TICK


def subdivided(times: Array, period: float) -> Array:
    """`times`, and even steps of about `period` wherever two of them leave room."""
    gaps = np.append(np.diff(times), 0)
    counts = np.maximum(np.floor(gaps / period + 0.49), 1).astype(int)
    rows, places = _expanded(counts)
    return times[rows] + gaps[rows] * places / counts[rows]


def resampled(tracks: Sightings, times: Array, bridged: float) -> Sightings:
    """Tracks in order of id and time, interpolated at `times`. A track is absent before its first
    row, after its last, and in gaps of over `bridged` seconds."""
    goes_on = (np.diff(tracks.ids, append=-1) == 0) & (np.diff(tracks.times, append=0) <= bridged)
    following = np.arange(len(tracks)) + goes_on
    first = times.searchsorted(tracks.times - TICK / 2)
    ends = np.minimum(times.searchsorted(tracks.times + TICK / 2), first + 1)
    counts = np.where(goes_on, first[following], ends) - first
    if counts.sum() > MAX_ROWS:
        raise OverflowError(f"over {MAX_ROWS:,} rows once it is interpolated")
    rows, places = _expanded(counts)
    order = np.argsort(moments := first[rows] + places, kind="stable")
    before, after, now = tracks[rows[order]], tracks[following[rows[order]]], times[moments[order]]
    share = ((now - before.times) / np.maximum(after.times - before.times, 1e-9)).clip(0, 1)
    centres = before.centres + share * (after.centres - before.centres)
    yaws = before.yaws + share * ((after.yaws - before.yaws + pi) % tau - pi)
    return replace(before, times=now, centres=centres, yaws=yaws)


def _expanded(counts: Array) -> tuple[Array, Array]:
    """Each index as often as its count, and 0, 1, 2... along its repeats."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
