# One object and the interval in which it may be a risk. Frame and stamp: see RiskTubeArray.

uint32 track_id  # Lasts while the object is tracked. A node never uses one twice.
string label     # person, bicycle, motorcycle, car, truck, bus, or the detector's own class

uint8 INTERACTION=0  # None of the others
uint8 COLLISION=1    # Is hit if nobody changes speed or course
uint8 OBSTACLE=2     # Stands still
uint8 OCCLUSION=3    # Is hidden now
uint8 category

# Nobody has been seen, but somebody could come out here. Slow down for it; do not stop.
bool phantom
uint32 occluder_id  # The track that hides this one, or 0
bool tentative      # It has had too few boxes to rule out a false one. Do not brake hard for it.
# It stood in the way, and the camera can no longer tell whether it has gone. It stays until its
# place is seen empty, or until the service ~/forget is called.
bool remembered
# A collision alert: it will be hit unless somebody acts now. Much rarer than a step in state RISK.
bool alert

# From the start of the first to the end of the last step that is not CLEAR; both 0 if all are.
# start is when the object enters the corridor, not a time to collision.
builtin_interfaces/Duration start
builtin_interfaces/Duration end
bool open_ended  # The last step is not CLEAR, so the risk may last beyond end.

uint8 CLEAR=0
uint8 AMBIGUOUS=1  # May be a risk. The coverage promise needs these steps.
uint8 RISK=2       # Calibrated so that at least 80% of these steps are true.
float32[8] scores  # 0 to 1, for each step. Decide by the states, which are calibrated.
uint8[8] states

float32[4] box           # x1, y1, x2, y2 in the source image's pixels
float32[4] extended_box  # The same, with margins that take in what detectors cut off

geometry_msgs/Point position    # m; the centre of the footprint
float32 yaw                     # rad; may be off by half a turn, and means little for people
geometry_msgs/Vector3 size      # m; length, width, height
geometry_msgs/Vector3 velocity  # m/s over the ground. Without odometry, see closing_speed.

# For braking. gap and time_to_collision are lower bounds with the probability target_coverage.
# Both measure along the path, whether or not the object is in it.
float32 gap                # m from the bumper to the footprint
float32 closing_speed      # m/s at which the gap shrinks
float32 time_to_collision  # s; inf if the gap does not shrink

# Across the path, from the strip that the ego's own width sweeps to the footprint.
float32 clearance       # m; negative if the object is in the way
float32 clearance_rate  # m/s; negative if it moves toward the path

# Where the footprint's centre will be at the middle of each step: within an ellipse, with the
# probability target_coverage.
geometry_msgs/Point[8] region_centres  # m
float32[8] region_along                # m; the half-axis along region_yaw
float32[8] region_across               # m; the other half-axis
float32 region_yaw                     # rad; the line of sight, along which a camera errs most
