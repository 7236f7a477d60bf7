"""Range errors with and without lidar, on a drive of KITTI's raw data.

python -m benchmarks.lidar 2011_09_26_drive_0005_sync

The folder holds image_02, oxts, velodyne_points, tracklet_labels.xml and the day's calib_*.txt. The
drive becomes a bag with the default detector's boxes, odometry, TF and the whole scans.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import cv2
import numpy as np

from benchmarks.tables import print_table, rounded
from risk_tube_ros.detection.detector import Detector
from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.drives.kitti import EARTH_RADIUS
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive
from risk_tube_ros.geometry.boxes import clip, match
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego, outlines
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.pictures import read_picture
from risk_tube_ros.support.processes import in_parallel
from risk_tube_ros.tubes.pipeline import Pipeline

LIDAR_HEIGHT = 1.73  # m; base_link is on the ground below it
ROLES = "tf_static", "camera_info", "odom", "points", "detections"
ROLLS = 0, 180, 10, -10  # degrees
SENSORS = {"camera": False, "with lidar": True}  # the setting use_range
LATE = 2  # frames at 10 Hz


class RawDrive:
    def __init__(self, folder: Path, roll: float) -> None:
        """The camera and its pictures are turned by `roll`, in degrees."""
        self.folder, self._roll = folder, roll
        lens, lidar = self._calibration("cam_to_cam"), self._calibration("velo_to_cam")
        projection, rectify = lens["P_rect_02"].reshape(3, 4), lens["R_rect_00"].reshape(3, 3)
        self.rotation = rectify @ lidar["R"].reshape(3, 3)  # from the lidar to the camera
        self.shift = rectify @ lidar["T"] + np.linalg.solve(projection[:, :3], projection[:, 3])
        width, height = map(int, lens["S_rect_02"])
        self.camera = Camera(width, height, *projection[[0, 1, 0, 1], [0, 1, 2, 2]].tolist())
        turn = cv2.Rodrigues(np.radians([0, 0, -roll]))[0]
        self.rotation, self.shift = turn @ self.rotation, turn @ self.shift
        self._warp = self.camera.matrix @ turn @ np.linalg.inv(self.camera.matrix)
        self.eye = -self.rotation.T @ self.shift
        times = np.array((folder / "image_02/timestamps.txt").read_text().splitlines(), "M8[ns]")
        self.stamps = times.astype(int).tolist()

    def egos(self) -> list[Ego]:
        table = np.array([np.loadtxt(path) for path in sorted(self.folder.glob("oxts/data/*"))])
        latitude, longitude, yaws = *np.radians(table[:, :2].T), table[:, 5]
        mercator = longitude + 1j * np.arcsinh(np.tan(latitude))
        places = (mercator - mercator[0]) * EARTH_RADIUS * np.cos(latitude[0])
        places -= complex(*self._calibration("imu_to_velo")["T"][:2]) * np.exp(1j * yaws)
        return list(
            map(Ego, places.tolist(), *(each.tolist() for each in (yaws, *table.T[[8, 22]])))
        )

    def objects(self) -> list[Array]:
        """For each frame, rows of x, y, z, yaw, length, width and height, in the lidar's frame."""
        rows: list[list[list[float]]] = [[] for _ in self.stamps]
        for track in ElementTree.parse(self.folder / "tracklet_labels.xml").findall(
            "tracklets/item"
        ):
            size = [float(track.findtext(name, "")) for name in "lwh"]
            for index, at in enumerate(
                track.findall("poses/item"), int(track.findtext("first_frame", ""))
            ):
                rows[index].append(
                    [float(at.findtext(n, "")) for n in ("tx", "ty", "tz", "rz")] + size
                )
        return [np.reshape(each, (-1, 7)) for each in rows]

    def boxes_of(self, objects: Array) -> Array:
        ground = np.tile(outlines(objects[:, :2] @ [1, 1j], *objects[:, 3:6].T), 2)
        heights = objects[:, 2:3] + objects[:, 6:] * np.repeat([0, 1], 4)
        points = np.stack([ground.real, ground.imag, heights], -1) @ self.rotation.T + self.shift
        rays = points[..., :2] / np.maximum(points[..., 2:], 0.1)
        return clip(
            self.camera.to_pixels(np.hstack([rays.min(1), rays.max(1)])), self.camera.bounds
        )

    def detections(self) -> list[Detections]:
        detector = Detector(DriveSettings(camera_roll=self._roll))
        paths = sorted(self.folder.glob("image_02/data/*.png"))
        return [detector.detect(self._picture(path)) for path in paths]

    def messages(
        self, found: Sequence[Detections], late: int
    ) -> Iterator[tuple[int, compose.Message]]:
        """Each scan comes `late` frames after its stamp."""
        scans = sorted(self.folder.glob("velodyne_points/data/*"))
        links = (
            ("base_link", "lidar", np.array([0, 0, LIDAR_HEIGHT]), np.eye(3)),
            ("lidar", compose.OPTICAL, self.eye, self.rotation.T),
        )
        yield self.stamps[0], compose.serialised("tf_static", compose.transforms(0, *links))
        for index, (stamp, ego) in enumerate(zip(self.stamps, self.egos(), strict=True)):
            taken = max(index - late, 0)
            points = np.fromfile(scans[taken], np.float32).reshape(-1, 4)[:, :3]
            for role, message in {
                "camera_info": compose.camera_info(stamp, self.camera),
                "odom": compose.odometry(stamp, ego, "base_link"),
                "points": compose.cloud(self.stamps[taken], points, "lidar"),
                "detections": compose.detections(stamp, found[index]),
            }.items():
                yield stamp, compose.serialised(role, message)

    def _picture(self, path: Path) -> Array:
        picture, size = read_picture(path), (self.camera.width, self.camera.height)
        return cv2.warpPerspective(picture, self._warp, size, borderMode=cv2.BORDER_REPLICATE)

    def _calibration(self, name: str) -> dict[str, Array]:
        lines = (self.folder / f"calib_{name}.txt").read_text().splitlines()[1:]
        rows = (line.partition(":") for line in lines)
        return {key: np.array(values.split(), float) for key, _, values in rows}


def errors(drive: RawDrive, bag: Path, use_range: bool) -> Array:
    """For each detected object in each frame: the error in the range of its centre, and its gap
    less the true one."""
    settings, rows = DriveSettings(use_range=use_range, publish_all=True), []
    pipeline, eye = Pipeline(settings), complex(*drive.eye[:2])
    for objects, frame in zip(drive.objects(), open_drive(bag, settings).frames(), strict=True):
        result = pipeline.process(frame)
        assert result and result.tubes is not None
        assert pipeline.decision and frame.detections is not None
        tubes, boxes = result.tubes[~result.tubes.phantom], drive.boxes_of(objects)
        detected, own = match(boxes, frame.detections.boxes, 0.5) >= 0, match(boxes, tubes.box, 0.3)
        objects, tubes = objects[detected & (own >= 0)], tubes[own[detected & (own >= 0)]]
        centres = objects[:, :2] @ [1, 1j]
        corners = outlines(centres - eye.real, *objects[:, 3:6].T)
        along = pipeline.decision.window.now.path.line.locate(corners)[0].min(1)
        gaps = np.maximum(along - settings.camera_to_bumper, 0)
        rows.append(np.c_[np.abs(tubes.position - eye) - np.abs(centres - eye), tubes.gap - gaps])
    return np.vstack(rows)


def _cells(table: Array) -> list[object]:
    median, most = np.quantile(np.abs(table[:, 0]), [0.5, 0.9])
    return [len(table), rounded(median), rounded(most, 1), rounded((table[:, 1] <= 0).mean())]


def _lines(folder: Path, roll: float) -> list[list[object]]:
    """Late scans are tried only with the level camera."""
    drive, lines = RawDrive(folder, roll), []
    found = drive.detections()
    for late in [0] if roll else [0, LATE]:
        sensors = {f"with lidar, {late / 10} s late": True} if late else SENSORS
        with TemporaryDirectory() as scratch:
            bag = Path(scratch, "bag")
            write_bag(bag, drive.messages(found, late), {role: f"/{role}" for role in ROLES})
            for name, use_range in sensors.items():
                lines.append([f"{roll}°", name, *_cells(errors(drive, bag, use_range))])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parts = in_parallel(partial(_lines, parser.parse_args().folder), ROLLS, "rolls")
    headers = "Roll", "Sensors", "Pairs", "Median error, m", "90%, m", "Gap holds"
    print_table(headers, [line for part in parts for line in part])


if __name__ == "__main__":
    main()
