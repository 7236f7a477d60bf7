"""The detector and the risk node, for any camera."""

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from risk_tube_ros.ros import wiring

TOPICS = {
    "image": ("image", "The camera's Image or CompressedImage topic"),
    "camera_info": ("camera_info", "Its CameraInfo topic"),
    "odom": ("odom", "The vehicle's Odometry topic"),
    "twist": ("twist", "Without that, its TwistStamped or TwistWithCovarianceStamped topic"),
    "imu": ("imu", "An Imu topic, for the yaw rate beside a twist"),
    "tf": ("/tf", "Where the transforms are"),
    "tf_static": ("/tf_static", "And the static ones"),
    "points": ("points", "A lidar's PointCloud2 topic, if there is one"),
    "depth": ("depth", "Or a depth image's topic"),
    "depth_info": ("depth_info", "Its CameraInfo topic, unless it is registered to the image"),
    "plan": ("plan", "The planner's Path topic, if there is one"),
    "turn_signal": ("turn_signal", "An Int8 or TurnIndicatorsReport topic, if there is one"),
    "detections": ("detections", "The Detection2DArray topic between the nodes"),
    "target_speed": ("target_speed", "Where the governor sends a Float64 for CARLA's agent"),
}
SWITCHES = {
    "detector": ("true", "Start our detector; false if another one publishes the detections"),
    "one_process": ("false", "Run the detector and the risk node in one process"),
    "governor": ("false", "Start speed_governor_node"),
    "rviz": ("false", "Start rviz2"),
    "use_sim_time": ("false", "Take the time from /clock"),
}
OTHERS = {
    "namespace": ("", "For running several instances side by side"),
    "params_file": (str(wiring.CONFIG / "risk_tube.yaml"), "The nodes' parameters"),
    "camera_height": ("", "In m above the road; overrides the file and TF"),
    "fixed_frame": ("base_link", "For rviz2: the odometry's child frame"),
}


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    on = {name: given[name].lower() == "true" for name in SWITCHES}
    parameters: dict[str, object] = {"use_sim_time": on["use_sim_time"]}
    if given["camera_height"]:
        parameters["camera_height"] = given["camera_height"]

    executables = ["risk_tube_node"]
    if on["detector"]:
        executables = ["perception_node"] if on["one_process"] else ["detector_node", *executables]
    actions: list[Action] = [
        Node(
            package="risk_tube_ros",
            executable=executable,
            namespace=given["namespace"] or None,
            remappings=[(own, given[name]) for name, (own, _) in TOPICS.items()],
            parameters=[given["params_file"], parameters],
            output="screen",
            respawn=True,
            respawn_delay=1.0,
        )
        for executable in [*executables, *["speed_governor_node"] * on["governor"]]
    ]
    if on["rviz"]:
        view = ["-d", str(wiring.CONFIG / "risk_tube.rviz"), "-f", given["fixed_frame"]]
        rviz = Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"] or None,
            arguments=view,
            parameters=[{"use_sim_time": on["use_sim_time"]}],
        )
        actions.append(
            rviz
            if wiring.installed("rviz2")
            else LogInfo(msg="rviz2 is not installed, so it is not started.")
        )
    return actions


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in {**TOPICS, **SWITCHES, **OTHERS}.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
