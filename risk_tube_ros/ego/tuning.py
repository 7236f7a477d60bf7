"""The tuned numbers of the ego's motion and path."""

# Motion. By judgement.
JUMP = 0.7  # m between two poses, beyond what the motion explains
JUMP_YAW = 0.1  # rad, likewise
SMOOTHING = 0.4  # s, of accelerations
TURN_MEMORY, SPEED_MEMORY = 3.0, 10.0  # s
DEAD_RECKONING_NOISE = 2.0  # m^2/s^3

# The predicted path. By judgement, with the KITTI tracking drives in view.
STRAIGHTENING = 2.5  # s in which a turn is expected to fade
SHORTEST_TURN = 8.0  # m
CRAWL = 1.5  # m/s; below it, yaw rate says little about curvature
OFF_PLAN = 2.0  # m
OFF_SCHEDULE = 1.0  # s, at the ego's speed
LEAST_PLAN = 2.0  # s that a timed plan must still reach ahead
BEND_SMOOTHING = 0.8  # s, of the curvature
BEND_TOLERANCE = 0.3  # share by which the curvature may differ from that, in a steady bend
LONG_BEND = 2.0, 4.5  # s of steady curvature from which a bend is expected to go on, and is wholly

# How a plan has been followed. By judgement.
PLAN_AGES = 0.5, 2.0  # s: the youngest and the oldest plan that the present is compared with
PLAN_SAMPLING = 0.25  # s between the plans that are kept
PLAN_MEMORY = 6.0  # s in which an error fades
UNFOLLOWED = 2.0  # m beside a plan of the oldest age, from which plans are set aside
FOLLOWED_ASIDE = 0.3  # m, likewise, below which they count as followed closely
FOLLOWED_REVISION = 1.0  # m, and so for their revisions; chosen with the KITTI drives in view
