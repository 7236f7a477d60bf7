"""Tiny data sets in the layouts of KITTI and MCR."""

import json

import cv2
import numpy as np
from pictures import scenery
from scenes import Body, detect

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego

MCR_CAMERA = Camera.from_fov(900, 256, None)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, content, allow_pickle=True)
    elif path.suffix == ".png":
        cv2.imwrite(str(path), content)
    else:
        path.write_bytes(content.encode())


def write_kitti(root, newline):
    """Five frames northward at 10 m/s, with a car that stands 20 m ahead and 2 m to the right."""
    calibration = [
        "P2: 700 0 600 0 0 700 180 0 0 0 1 0",
        "R_rect 1 0 0 0 1 0 0 0 1",
        "Tr_velo_cam 0 -1 0 0 0 0 -1 0 1 0 0 -0.25",
        "Tr_imu_velo 1 0 0 -0.75 0 1 0 0 0 0 1 0",
    ]
    oxts = [
        f"{49 + np.degrees(metre / 6378137):.12f} 8.4 100 0 0 {np.pi / 2} 0 0 10" + " 0" * 21
        for metre in range(5)
    ]
    labels = [
        f"{frame} 7 VAN 0 0 0 600 170 700 240 1.5 1.7 4 2 1.65 {20 - frame} -1.57"
        for frame in range(5)
    ]
    for folder, rows in ("calib", calibration), ("oxts", oxts), ("label_02", labels):
        write(root / folder / "0004.txt", "\ufeff" + newline.join(rows) + newline)
    for frame in range(5):
        write(root / f"image_02/0004/{frame:06}.png", scenery(1224, 370, frame))
    return root / "image_02/0004"


def write_mcr(root, shift=0.0):
    """At 4 m/s past a parked car (7) that hides somebody (9), toward a pedestrian (8)."""
    bodies = (
        Body("car", 30 + shift - 3j),
        Body("person", 34 + shift + 0j),
        Body("person", 33 + shift - 3j),
    )
    write(root / "risk_id.json", json.dumps({"risk_id": [["C", 8], ["Occ", [7, 9]], ["Obs", []]]}))
    for frame in range(12):
        ego, name = Ego(2.0 * frame + 0j), f"{frame:04}"
        car, person, hidden = detect(bodies, 0, ego, MCR_CAMERA).boxes.reshape(3, 2, 2).tolist()
        boxes = {
            "obstacles": [],
            "vehicles": [(np.int64(7), car)],
            "pedestrians": [(8, np.array(person))],
            "phantom_objects": [(9, hidden)],
        }
        steps = (34 + shift - 2 * (frame + np.arange(8)) < 18).astype(int)
        places = {"1": ego.position, "7": bodies[0].start, "8": bodies[1].start}
        write(root / f"2d_bbs_front/{name}.npy", boxes)
        write(root / f"risk_interval_H8_new/{name}.npy", {"8": steps.tolist(), "9": steps})
        write(
            root / f"actors_data/{name}.json",
            json.dumps({key: {"loc": [at.real, -at.imag, 0]} for key, at in places.items()}),
        )
        write(root / f"rgb_front/{name}.png", scenery(900, 256, frame))
    return root
