"""Settings for reading recorded drives."""

from pydantic import Field

from risk_tube_ros.settings import DetectorSettings, TubeSettings


class DriveSettings(DetectorSettings, TubeSettings):  # type: ignore[misc]
    """Recorded drives."""

    fps: float | None = Field(None, ge=0.5, le=1000)
    """Frames per second. By default a video's own, the times in images' names or else 10, and 2
    for MCR. The virtual camera on a CSV of tracks skips rows to come near it."""
    ego_id: str = Field("ego", coerce_numbers_to_str=True)
    """In a CSV of tracks, the id of the vehicle that carries the camera."""
    box_noise: float = Field(1.0, ge=0, le=5)
    """The errors of the virtual camera's boxes, as a multiple of a usual detector's. 0 gives
    exact boxes, and misses none."""
    image_topic: str | None = None
    """In a bag with several image topics, the front camera's."""
    detections_topic: str | None = None
    """In a bag with several Detection2DArray topics, the one to use."""
    camera_info_topic: str | None = None
    """Likewise for CameraInfo."""
    odom_topic: str | None = None
    """Likewise for Odometry."""
    twist_topic: str | None = None
    """Likewise for TwistStamped or TwistWithCovarianceStamped, in a bag without Odometry."""
    imu_topic: str | None = None
    """Likewise for Imu, beside a twist."""
    tf_topic: str | None = None
    """Likewise for TFMessage. Its static transforms are on the same name with `_static`."""
    points_topic: str | None = None
    """Likewise for PointCloud2."""
    depth_topic: str | None = None
    """Likewise for a depth image, in a bag without a point cloud."""
    plan_topic: str | None = None
    """Likewise for Path."""
    turn_signal_topic: str | None = None
    """Likewise for the turn signal: Autoware's TurnIndicatorsReport, or an Int8. An Int8 is found
    without this only on a topic named turn_signal."""
    objects_topic: str | None = None
    """Likewise for the ground truth, a derived_object_msgs/ObjectArray."""
