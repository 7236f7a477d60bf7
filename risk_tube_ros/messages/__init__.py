"""ROS messages as frames, for rclpy's and rosbags' message classes alike."""
