"""The tuned numbers of collision alerts."""

# Chosen with dashcam clips, the KITTI drives, scripted hazards and benchmarks/alerts.py in view.
ACTING = 1.0  # s that somebody takes to act on an alert
LEAD = 1.35, 1.6  # s before the impact: at least, and at most, since steering still helps then
CROSSING_LEAD = 1.4  # s, at most, for what is not in the way yet
SLOWEST = 2.0  # m/s of closing speed
BRAKING, HARD = 1.0, 4.0  # m/s^2 from which the ego is braking, and no longer gently
OVERLAP = 0.4  # m by which the ego would hit it
LEAST_SCORE = 0.02
UNSEEN = 0.25  # s since its last box
LOOMING_MEMORY = 0.3  # s
LOOMING_NOISE = 0.02, 2.0  # of a box's height: as a share, and more in pixels
NOISE_MEMORY = 0.1  # s in which those errors repeat
SURE = 2.0  # standard deviations that are taken off a box's growth
SLACK = 1.2  # times the lead, which that cautious growth may give
PLAUSIBLE = 3.0  # times the tracker's closing speed; a box that grows faster is another object's
