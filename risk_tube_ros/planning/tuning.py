"""The governor's tuned numbers."""

# Chosen on benchmarks/closed_loop.py with the seeds 210 and 777, and on scripted scenarios.
GENTLE_BRAKING = 1.5  # m/s^2, for what is only possible
FIRM = 0.75  # share of `braking`: a risk that needs more is braked for at once
LIKELY = 0.55, 0.15  # score from which an object is braked for hard: if ambiguous, and if a risk
SQUARELY = 0.3  # m by which a slow risk must be in the way to count whatever its score
HEADWAY = 1.5  # s behind a vehicle, which may hide another that stands
FALLING_BACK = 0.25  # m/s below its speed for each m that is lacking
CLOSING_UP = 1.5  # s more of delay that are planned behind a vehicle, so as not to overshoot
ELBOW_ROOM = 0.3  # m of clearance that the ego needs to pass
OVERLAP = 0.6  # m by which a vehicle that passes closely can seem to be in the way
DRIVING = 4.0  # m/s along the path or against it, which the noise in a speed does not reach
FORESIGHT = 0.7, 3.0  # s for which an object is taken to keep moving toward the path: least, most
CROSSING = 2.5  # m/s toward the path, from which a collision course counts whatever the scores say
STRIDING = 1.0  # m/s, likewise for a person or a two-wheeler
CROSSED = 6.0  # m from where a vehicle enters the path to where it has left it
FURTHEST = 1.5  # the true gap, at most, over its lower bound
YIELDING = 3.0  # m/s^2; who would have to brake harder to give way is not giving way
SETTING_OFF = 0.1  # s that somebody beside the path loses in starting to walk
PASSING_TIME = 0.6  # s more, for a person, who could walk into the ego's flank
ARMS_LENGTH = 1.0  # m of clearance within which the ego waits for somebody who walks up to it
PASSING_SPEED = 2.5  # m/s past a risk that stays beside the ego's track
DOUBTFUL_SPEED = 5.0  # m/s; the least that a doubt beside the track, or a phantom, asks for
CREEP = 0.5  # m/s; a standing ego does not start for less

# Common knowledge.
OTHERS_BRAKING = 7.0  # m/s^2 that others can brake on a dry road; not the ego's `braking`
CHILD_RANGE = 1.15 / 1.75  # of valid_range, which is for an adult
