"""The detector's tuned numbers."""

# Framing. Chosen for DETR's recall on KITTI's images: see docs/speed.md.
FEWEST_ROWS = 10  # of 32 pixels; DETR misjudges heights in flatter images
MAX_ENLARGEMENT = 1.5  # times a small image's sides
SKY_SCALE = 0.46  # of the sky's height, against the rest
LEVEL_SKY = 0.35  # of the image's height
USUAL_VERTICAL_FOV = 35.0  # degrees; a narrow one, since that lifts the horizon fastest

# Scores and overlaps. By judgement.
MIN_SCORE = 0.3  # for a file that names none
MIN_SOFTMAX_SCORE = 0.5  # likewise, for DETR, whose classes compete
SAME_OBJECT = 0.65  # IoU
FOUND = 0.4  # IoU with a road user of the trial's picture, whose true boxes are loose
