"""The tuned numbers of the calibration and of its online update."""

# Thresholds. Chosen with the KITTI tracking drives in view.
PRECISION = 0.83  # of steps in state `risk`; 0.8 is promised, and detectors differ
TUBE_COST = 0.5  # logits; from 0 to 1.5 it makes little difference
COMFORT = 4  # times the fewest tracks, before a cell stands alone; fewer make its threshold erratic
UNCALIBRATED_MARGIN = 6.0  # standard deviations

# Online updates. By judgement, checked by benchmarks/online.py.
SHARED = 0.5  # how far a label moves the other categories of its group
COVERAGE_MEMORY = 2000.0  # s of risky tracks over which coverage is estimated
FEEDBACK_DELAY = 30.0  # s for which a frame can be labelled, and in which feedback mutes hindsight
SAMPLING = 0.09  # s between logged frames, at least
