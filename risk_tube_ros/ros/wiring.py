"""Topic names and parameters that the launch files, the player and the demo share."""

from risk_tube_ros.core.files import PACKAGE

CONFIG = PACKAGE / "config"
ROLE_NAME = "ego_vehicle"
SHARED_MEMORY = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIG / "shared_memory.xml")}


def bridge_topics(role_name: str = ROLE_NAME) -> dict[str, str]:
    """The CARLA bridge's topic for each of our inputs."""
    vehicle = f"/carla/{role_name}"
    return {
        "image": f"{vehicle}/rgb_front/image",
        "camera_info": f"{vehicle}/rgb_front/camera_info",
        "odom": f"{vehicle}/odometry",
        "objects": f"{vehicle}/objects",
    }
