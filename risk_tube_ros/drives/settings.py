"""Settings for reading recorded drives."""

from pydantic import Field

from risk_tube_ros.settings import DetectorSettings, TubeSettings


class DriveSettings(DetectorSettings, TubeSettings):  # type: ignore[misc]
    """Recorded drives."""

    fps: float | None = Field(None, ge=0.5, le=1000)
    """Frames per second. By default a video's own, 10 for image folders and 2 for MCR."""
    image_topic: str | None = None
    """In a bag with several image topics, the front camera's."""
    detections_topic: str | None = None
    """In a bag with several Detection2DArray topics, the one to use."""
    camera_info_topic: str | None = None
    """Likewise for CameraInfo."""
    odom_topic: str | None = None
    """Likewise for Odometry."""
    plan_topic: str | None = None
    """Likewise for Path."""
    objects_topic: str | None = None
    """Likewise for the ground truth, a derived_object_msgs/ObjectArray."""
