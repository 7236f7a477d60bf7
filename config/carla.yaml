# The car and camera of carla_objects.json.
/**:
  ros__parameters:
    camera_height: 1.6
    camera_x: 1.0
    camera_to_bumper: 1.4
    vehicle_width: 1.9
    max_speed: 8.3
