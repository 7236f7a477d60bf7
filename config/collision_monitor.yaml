# Nav2's collision monitor on Jazzy, fed by speed_governor_node. Fit the polygons to your vehicle,
# in base_frame_id. For Humble, take collision_monitor_humble.yaml.
collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    source_timeout: 1.0
    base_shift_correction: true
    polygons: [stop, slow]
    stop:
      type: polygon
      points: "[[3.5, 1.0], [3.5, -1.0], [0.0, -1.0], [0.0, 1.0]]"
      action_type: stop
      min_points: 6
    slow:
      type: polygon
      points: "[[10.0, 1.5], [10.0, -1.5], [0.0, -1.5], [0.0, 1.5]]"
      action_type: slowdown
      slowdown_ratio: 0.4
      min_points: 6
    observation_sources: [risk_tubes]
    risk_tubes:
      type: pointcloud
      topic: risk_tubes/points
      min_height: -5.0  # the cloud has no ground to filter out, so keep it at any height
      max_height: 5.0
