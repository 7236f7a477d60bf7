"""The tracker's tuned numbers. Arrays are by Kind."""

import numpy as np

from risk_tube_ros.geometry.road_users import Kind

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
SHORT_OF_BORDER = 0.05  # of the box's size, likewise

# Priors and process noise. By judgement, with those drives in view.
YAWS = np.radians([0, 20, -20, 45, -45, 90])  # tried for a new track
YAW_COSTS = np.array([0.0, 2.5, 2.5, 4.5, 4.5, 3.5])  # -2 ln of their prior
FIRST_SPEED = np.array([3.0, 4.5, 8.0, 8.0, 8.0, 8.0, 1.0])  # m/s, one standard deviation
AGILITY = np.array([0.25, 0.6, 2.0, 2.0, 1.5, 1.5, 0.3])  # m^2/s^3 while moving
AT_REST = 0.15  # the share of that agility which a standing object keeps
ACROSS = 0.4  # the share of it that wheels allow sideways
CUT_NEARER = 1.15, 0.45  # times nearer than a first box cut off below says; more at a yaw of 90°
FIRST_YAW = 0.2  # rad
TURNING = 0.02  # rad^2/s
RESHAPING = 0.04  # of the size's variance, per s
DRIFT_MEMORY = 0.4  # s over which the updates of a position are averaged
DIVERGED = 3.0, 0.1  # m/s, plus so much for each m of range, of such drift in a filter that has
TILT_MEMORY = 3.0  # s
OUTLIER = 1.5  # normalised innovation squared beyond which a measurement counts for less
SIZE_MEMORY = 10.0  # s
SIDE_SLIP = 0.4  # m/s over one second
LANE_DRIFT = 0.05  # m/s over one second, of a vehicle alongside
ABREAST = 0.5  # rad from the ego's yaw, within which it drives the same way
FIRST_PITCH_ERROR = 0.02  # rad in the mounting's pitch
STATED_PITCH_ERROR = 0.012  # rad, likewise, where a body is chosen
SETTLED_PITCH_ERROR = 0.005  # rad
PITCH_SETTLING = 2.0  # s in which what all objects share is put down to the camera
MOUNTING_MEMORY = 30.0  # s over which hills average out, and the mounting's own error remains
BOUNCE = 0.004  # rad from one frame to the next
PITCH_LIMIT = 0.15  # rad

# Association. By judgement, checked on those drives.
GATE = 12.0  # squared Mahalanobis distance
SURE_OVERLAP = 0.5  # IoU at which a box may match whatever the filter expects
SAME_BOX = 0.75  # IoU with its last box, likewise
REACH = 6.0  # box heights per s that a box may lie from where it is expected
RESCALING = 1.3  # the factor by which its height may differ
JITTER = 0.07  # of a box's height; generous, since detectors' errors have heavy tails
LOOSE_OVERLAP = 0.25  # IoU at which a new track is taken to continue a lost one
RISING_REACH = 0.5  # rad sideways between an object below the picture and a box that it gives
OVERLAP_WEIGHT = 10.0  # cost per IoU
MATCH_REWARD = 15.0  # in the cost's units: half a squared Mahalanobis distance
RECENT_FRAMES = 2.5  # since its last box, within which a track counts as just lost

# Track management. By judgement, checked on those drives and on real clips.
MISSED = 0.55  # s; but a small track never coasts much longer than it was seen for
DORMANT = 1.0  # s for which a lost track in the way can still take a box
HIDDEN = 3.0  # s behind another track, or too near; but at most thrice as long as it was seen for
ESTABLISHED = 0.45  # s of boxes after which an object that goes below the picture is remembered
ESTABLISHED_LARGE = 1.15  # s, likewise for a large one, which a detector may lose when it is near
LOW_SHARE = 0.1  # of the image's height: the band at its bottom where detectors lose objects
SEEN_THROUGH = 0.9  # share of a further object's box within a lost one's
SETTLED_SPEED = 0.7  # m/s below which a remembered object stands
HIDDEN_SHARE = 0.6  # of its box
LARGE_SHARE, FILLING_SHARE = 0.04, 0.2  # of the image
CONFIRMED = 3  # boxes
STOOD = 3.0  # m that the ego may have moved in a pause, for remembered objects to be kept
SURE_SCORES = 1.55  # the sum of its boxes' scores from which a new track is believed sooner
TENTATIVE = 0.09, 0.35  # s of boxes after the first, until it is believed: sooner, and otherwise
VOTE_MEMORY = 2.0  # s
INNOVATION_MEMORY = 0.3  # s
COMING_TO_REST = 1.5  # s in which a long-unseen track comes to rest

# Bodies besides the usual ones. Sizes are common knowledge; the shares are by judgement.
# Each has its Kind; its share of that kind; its speeds, against that kind's; its length, width and
# height in m; and their spreads.
OTHER_BODIES = [
    (Kind.PERSON, 0.04, 1, (0.4, 0.4, 1.2), (0.1, 0.1, 0.13)),  # a child
    (Kind.PERSON, 0.01, 0.3, (0.3, 0.3, 0.85), (0.08, 0.08, 0.1)),  # a toddler
    (Kind.PERSON, 0.01, 0.5, (1.0, 0.7, 1.25), (0.25, 0.15, 0.13)),  # seated, or in a wheelchair
    (Kind.PERSON, 0.005, 0.3, (0.7, 0.65, 0.8), (0.2, 0.15, 0.13)),  # crouching, or on the ground
    (Kind.PERSON, 0.005, 0.1, (0.8, 1.3, 0.33), (0.5, 0.5, 0.08)),  # lying
    (Kind.BICYCLE, 0.08, 1, (1.4, 0.5, 1.15), (0.3, 0.12, 0.15)),  # a child's, or without a rider
    (Kind.BICYCLE, 0.01, 0.1, (1.2, 1.5, 0.4), (0.4, 0.4, 0.12)),  # fallen
    (Kind.MOTORCYCLE, 0.08, 1, (1.9, 0.7, 1.1), (0.3, 0.15, 0.12)),  # without a rider
    (Kind.MOTORCYCLE, 0.01, 0.1, (1.3, 1.7, 0.6), (0.4, 0.4, 0.15)),  # fallen
    (Kind.CAR, 0.02, 1, (4.2, 1.8, 1.2), (0.3, 0.1, 0.08)),  # a sports car
    (Kind.TRUCK, 0.05, 1, (4.6, 1.8, 1.6), (0.5, 0.13, 0.2)),  # a pick-up, or a car
    (Kind.BUS, 0.05, 1, (6.0, 2.0, 2.3), (0.8, 0.15, 0.25)),  # a minibus
    (Kind.UNKNOWN, 0.1, 1, (0.4, 0.4, 0.22), (0.2, 0.25, 0.08)),  # debris, or a cat
    (Kind.UNKNOWN, 0.05, 1, (1.2, 1.4, 1.5), (0.6, 0.7, 0.35)),  # a deer, a cow or a barrier
    (Kind.UNKNOWN, 0.05, 1, (4.0, 1.8, 1.7), (0.8, 0.25, 0.4)),  # a vehicle
]
GAITS = np.array([  # the shares that stand, go and hurry, and their speeds' spreads in m/s
    [(0.35, 0.55, 0.1), (0.3, 1.1, 4)], [(0.2, 0.6, 0.2), (0.4, 4, 8)],
    *[[(0.35, 0.35, 0.3), (0.5, 7, 20)]] * 4, [(0.8, 0.15, 0.05), (0.3, 1.5, 8)],
])  # fmt: skip
GROWTH_NOISE = 0.035  # of a box's height, against the mean of its past ones
GROWTH_MEMORY = 1.0  # s over which that mean is taken
EVIDENCE_MEMORY = 0.4  # s over which the evidence for each body is averaged
SWITCH = 2.0  # odds at which a track takes another body
PLAUSIBLE = 0.12  # probability from which a nearer body sets the gap

# Range from lidar or depth. By judgement, with KITTI's raw drive 0005 in view.
RANGED_BOXES, POINTS_PER_BOX = 48, 600  # the nearest boxes get a range, from about so many points
NEAREST_POINT = 0.5  # m of depth
GROUND_CELL, GROUND_THICKNESS = 1.5, 0.15  # m: a cell's lowest points are the ground
GROUND_HEIGHT = 0.25, 0.03  # unless they are higher than this, in m and for each m of depth
CORE = np.array([-0.02, -0.02, -0.02, -0.1])  # by edge, shares of a box's size: its own points
RING = np.array([0.35, 0.3, 0.35, -0.1])  # and those around it
CLUSTER_GAP = 0.25, 0.005  # m, and for each m of depth
FEWEST_POINTS = 3
FILLED_WIDTH = 0.35  # of its box; a narrower cluster may be a pole
GOES_ON = 0.3  # of its points lie on each side of the box too, if it is the background
OPEN_MINDED = 0.25  # the power of a body's odds by which its range is weighted
PRIOR_RANGE_NOISE = 0.08  # share of the range, besides the spread of the body's height
LEAST_SCORE = 0.03
NEAREST_SHARE = 0.05  # of a cluster's points may be strays before it
RANGE_NOISE = 0.2  # m, mostly since a body is no cuboid
STEREO_NOISE = 0.004  # m for each m^2 of range
HIDDEN_RANGE_NOISE = 0.25  # of its length, if the nearest corner may be out of sight
RANGE_GATE = 16.0  # normalised innovation squared
RANGE_MEMORY = 0.35  # s for which a track counts as ranged
SCALED_VELOCITY = 0.5  # s of age from which a track's velocity rests on its scale
