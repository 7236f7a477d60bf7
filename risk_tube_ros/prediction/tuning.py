"""The tuned numbers of phantoms and of the window."""

import numpy as np

# Occluders and phantoms. Chosen on generated scenarios: see benchmarks/phantoms.py.
PARKED = 2.5  # m/s by which the speed of a parked vehicle may err
PARKED_SHARE = (1.0, 2.5), (0.7, 0.4)  # or, at these ages in s, these shares of the ego's speed
MOVING_OFF = 3.0  # m/s that a slow ego may soon have
BESIDE = 0.5  # m from the path to the occluder's middle; nearer ones are in the way themselves
KERBSIDE = 4.0  # m from the path to its side; beyond it, a walker is seen in time
JUNCTION = 9.0  # m, likewise, for a lorry or bus that could hide a crossing car
CAR_HIDER = 2.3  # m of height
OCCLUDER_MEMORY = 6.0  # s
WALKING = 1.5  # m/s
DRIVING = 6.0  # m/s

# The window. By judgement: a camera of 2 Hz fills it.
TOLERANCE = 0.3  # s between an age and the frame that stands for it
TRAIL_MEMORIES = np.array([1.0, 3.0])  # s

# Tube scores for a model without any. Chosen with the KITTI tracking drives in view.
TUBE_COST = 0.5  # logits; from 0 to 1.5 it makes little difference
