"""Frames, and how they are made from rclpy's or rosbags' messages."""
