"""CSVs of tracks, written from the bodies of scenes.py."""

import numpy as np

from risk_tube_ros.geometry.road_users import USUAL_SIZE
from risk_tube_ros.sensing.labels import kind_of

HEADER = ["time", "id", "class", "x", "y", "heading", "length", "width", "height"]
EGO_SIZE = 3.0, 1.8, 1.5  # so that the camera is at its centre


def track_rows(*bodies, speed=8.0, seconds=3.0, rate=10):
    """Rows in the order of HEADER. The bodies' ids count from 1."""
    rows = []
    for time in (np.arange(round(seconds * rate) + 1) / rate).tolist():
        rows.append([time, "ego", "car", speed * time, 0.0, 0.0, *EGO_SIZE])
        for key, body in enumerate(bodies, 1):
            at = body.start + body.velocity * time
            size = body.size or USUAL_SIZE[kind_of(body.label)].tolist()
            rows.append([time, str(key), body.label, at.real, at.imag, 0.0, *size])
    return rows


def write_csv(path, rows, header=HEADER):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path
