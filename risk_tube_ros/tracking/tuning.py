"""The tracker's tuned numbers. Arrays are by Kind."""

import numpy as np

# Measurement noise. Follows the statistics of the KITTI tracking drives.
EDGE_NOISE = np.array([0.026, 0.025, 0.025, 0.016, 0.016, 0.016, 0.03])  # of the box's size
COVERED_NOISE = 0.15  # more, if a nearer box covers it
CUT_NOISE = 0.08  # more, at the image's side
PIXEL_NOISE = 0.5  # pixels
NOISE_MEMORY = 0.15  # s in which errors repeat, so that more frames add no knowledge
WIDTH_NOISE = np.array([0.15, 0.1, 0.1, 0.06, 0.06, 0.06, 0.05])  # gait, and unknown yaw
BOUNCE_NOISE = 0.003  # rad of pitch that is not estimated
HEADING_NOISE = 0.001  # rad
SLOPE = 0.008  # rad between the ground under an object and the scene's plane
KERB = 0.16  # m, likewise
BORDER = 0.006  # of the image; nearer edges are cut off

# Priors and process noise. By judgement, with those drives in view.
YAWS = np.radians([0, 20, -20, 45, -45, 90])  # tried for a new track
YAW_COSTS = np.array([0.0, 2.5, 2.5, 4.5, 4.5, 3.5])  # -2 ln of their prior
FIRST_SPEED = np.array([3.0, 4.5, 8.0, 8.0, 8.0, 8.0, 1.0])  # m/s, one standard deviation
AGILITY = np.array([0.25, 0.6, 2.0, 2.0, 1.5, 1.5, 0.3])  # m^2/s^3 while moving
AT_REST = 0.15  # the share of that agility which a standing object keeps
ACROSS = 0.4  # the share of it that wheels allow sideways
FIRST_YAW = 0.2  # rad
TURNING = 0.02  # rad^2/s
RESHAPING = 0.04  # of the size's variance, per s
TILT_MEMORY = 3.0  # s
OUTLIER = 1.5  # normalised innovation squared beyond which a measurement counts for less
SIZE_MEMORY = 10.0  # s
SIDE_SLIP = 0.4  # m/s over one second
FIRST_PITCH_ERROR = 0.02  # rad in the mounting's pitch
SETTLED_PITCH_ERROR = 0.005  # rad
PITCH_SETTLING = 2.0  # s in which what all objects share is put down to the camera
MOUNTING_MEMORY = 30.0  # s over which hills average out, and the mounting's own error remains
BOUNCE = 0.004  # rad from one frame to the next
PITCH_LIMIT = 0.15  # rad

# Association. By judgement, checked on those drives.
GATE = 12.0  # squared Mahalanobis distance
SURE_OVERLAP = 0.5  # IoU at which a box may match whatever the filter expects
REACH = 6.0  # box heights per s that a box may lie from where it is expected
RESCALING = 1.3  # the factor by which its height may differ
JITTER = 0.07  # of a box's height; generous, since detectors' errors have heavy tails
LOOSE_OVERLAP = 0.25  # IoU at which a new track is taken to continue a lost one
OVERLAP_WEIGHT = 10.0  # cost per IoU
MATCH_REWARD = 15.0  # in the cost's units: half a squared Mahalanobis distance
RECENT_FRAMES = 2.5  # since its last box, within which a track counts as just lost

# Track management. By judgement, checked on those drives and on real clips.
MISSED = 0.55  # s; but a small track never coasts much longer than it was seen for
HIDDEN = 3.0  # s behind another track
UNDER_THE_NOSE = 3.0  # s ahead, and too near for the camera to see whole
FILLING_THE_VIEW = 60.0  # s, the same and large: detectors lose these
HIDDEN_SHARE = 0.6  # of its box
LARGE_SHARE, FILLING_SHARE = 0.04, 0.2  # of the image
AHEAD = 1.5  # m from the centre line to its nearest side
CONFIRMED = 3  # boxes
VOTE_MEMORY = 2.0  # s
INNOVATION_MEMORY = 0.3  # s
COMING_TO_REST = 1.5  # s in which a long-unseen track comes to rest
