# True labels for one frame, up to 30 s after it. They widen or narrow the buffer zones.

std_msgs/Header header  # The stamp of the RiskTubeArray that is labelled
# Tracks that had no tube are the ones that matter most: set publish_all to learn their ids.
uint32[] track_ids
bool[] true_steps  # 8 for each track, in the order of track_ids
