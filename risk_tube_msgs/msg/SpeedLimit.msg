# The highest speed from which the ego can still stop for every tube, on risk_tubes/speed_limit.

std_msgs/Header header
float32 speed    # m/s. 0 means STOP, unlike in nav2_msgs/SpeedLimit.
string reason
uint32 track_id  # The tube that binds, or 0
