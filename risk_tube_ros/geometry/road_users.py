"""The kinds of road user, and their usual sizes."""

from enum import IntEnum

import numpy as np


class Kind(IntEnum):
    PERSON = 0
    BICYCLE = 1
    MOTORCYCLE = 2
    CAR = 3
    TRUCK = 4
    BUS = 5
    UNKNOWN = 6


VULNERABLE = np.array([kind <= Kind.MOTORCYCLE for kind in Kind])
LABELS = np.array([kind.name.lower() for kind in Kind], object)
ONE_HOT = np.eye(len(Kind))
ON_WHEELS = np.array([kind not in (Kind.PERSON, Kind.UNKNOWN) for kind in Kind])

# From the labels of the KITTI tracking drives, where they have the class.
USUAL_SIZE = np.array([  # length, width, height in m, by Kind
    [0.6, 0.6, 1.75], [1.75, 0.6, 1.72], [2.0, 0.8, 1.55], [4.0, 1.68, 1.55],
    [6.5, 2.2, 2.6], [11.0, 2.5, 3.2], [0.6, 0.6, 0.7],
])  # fmt: skip
SIZE_SPREAD = np.array([
    [0.15, 0.15, 0.12], [0.2, 0.15, 0.25], [0.3, 0.15, 0.25], [0.45, 0.13, 0.17],
    [2.0, 0.35, 0.75], [2.5, 0.2, 0.4], [0.5, 0.5, 0.6],
])  # fmt: skip
