"""The tuned numbers of the ego's motion and path."""

# Motion. By judgement.
JUMP = 0.7  # m between two poses, beyond what the motion explains
JUMP_YAW = 0.1  # rad, likewise
SMOOTHING = 0.4  # s, of accelerations
DEAD_RECKONING_NOISE = 2.0  # m^2/s^3

# The predicted path. By judgement, with the KITTI tracking drives in view.
STRAIGHTENING = 2.5  # s in which a turn is expected to fade
SHORTEST_TURN = 8.0  # m
CRAWL = 1.5  # m/s; below it, yaw rate says little about curvature
OFF_PLAN = 2.0  # m
OFF_SCHEDULE = 1.0  # s, at the ego's speed
LEAST_PLAN = 2.0  # s that a timed plan must still reach ahead
