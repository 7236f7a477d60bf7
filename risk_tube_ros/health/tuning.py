"""The monitors' limits."""

# Range and speed. By judgement.
REVERSING_SPEED = -0.5  # m/s
SMALLEST_BOX = 16.0  # pixels of height that detectors find reliably
LONGEST_RANGE = 100.0  # m
REACTION = 0.3  # s
