# Nav2's collision monitor on Humble, fed by speed_governor_node. Fit the polygons to your vehicle,
# in base_frame_id. Humble drives on past a source that it rejects, so this file lets it reject
# as little as it can.
collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_raw
    cmd_vel_out_topic: cmd_vel
    # The governor's last cloud is a stop, which has to last. This holds for every source, so keep
    # a second monitor for sensors whose old data should expire.
    source_timeout: 86400.0
    # The correction needs odometry on TF, and drops the cloud without it.
    base_shift_correction: false
    polygons: [stop, slow]
    stop:
      type: polygon
      points: [3.5, 1.0, 3.5, -1.0, 0.0, -1.0, 0.0, 1.0]
      action_type: stop
      max_points: 5
    slow:
      type: polygon
      points: [10.0, 1.5, 10.0, -1.5, 0.0, -1.5, 0.0, 1.5]
      action_type: slowdown
      slowdown_ratio: 0.4
      max_points: 5
    observation_sources: [risk_tubes]
    risk_tubes:
      type: pointcloud
      topic: risk_tubes/points
      min_height: -5.0  # the cloud has no ground to filter out, so keep it at any height
      max_height: 5.0
