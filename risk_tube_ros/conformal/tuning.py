"""The tuned numbers of the calibration and of its online update."""

# Thresholds. Chosen with the KITTI tracking drives in view.
PRECISION = 0.83  # of steps in state `risk`; 0.8 is promised, and detectors differ
AMPLE = 36  # risky objects before a cell or a folder stands alone; fewer make a threshold erratic
FEWEST = 9  # risky objects; a smaller sample says nothing beside a larger one
COMFORT = 4  # times the fewest objects: the least that the finite-sample correction counts with
UNCALIBRATED_MARGIN = 6.0  # standard deviations

# Online updates. By judgement, checked by benchmarks/online.py.
OBJECT_SECONDS = 3.0  # s of frames that a whole object weighs as
OBJECT_ENDS = 2.0  # s without a label as a risk, after which it is counted
LONGEST_OBJECT = 30.0  # s after which it is counted anyway, and begins anew
SHARED = 0.5  # how far a label moves the other categories of its group
COVERAGE_MEMORY = 2000.0  # s of risky tracks over which coverage is estimated
FEEDBACK_DELAY = 30.0  # s for which a frame can be labelled, and in which feedback mutes hindsight
SAMPLING = 0.09  # s between logged frames, at least
