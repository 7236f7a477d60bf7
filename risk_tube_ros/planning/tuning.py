"""The governor's tuned numbers."""

# Chosen on generated scenarios: see benchmarks/closed_loop.py.
EMERGENCY_BRAKING = 7.0  # m/s^2; others may brake so, and the ego may for what is only possible
PASSING_SPEED = 2.5  # m/s past a risk that stays beside the ego's own track
AMBIGUOUS_SPEED = 5.0  # m/s; the least that a doubt or a phantom asks for
EASING = 0.25  # m/s by which those may undercut the present speed, which is gentle braking
ELBOW_ROOM = 1.4  # m from the path's middle to a footprint that the ego can pass
CREEP = 0.5  # m/s; a standing ego does not start for less
