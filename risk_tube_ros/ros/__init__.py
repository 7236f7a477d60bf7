"""The nodes. Nothing else imports rclpy."""
