import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import Body, drive

from risk_tube_ros.drawing import palette
from risk_tube_ros.drawing.footer import clock
from risk_tube_ros.drawing.labels import label_places
from risk_tube_ros.drawing.overlay import annotated
from risk_tube_ros.geometry.boxes import iog
from risk_tube_ros.geometry.camera import Camera

CORNERS = st.tuples(st.integers(-50, 300), st.integers(-50, 200))


@given(st.lists(st.tuples(CORNERS, st.integers(60, 160)), min_size=1, max_size=12))
def test_labels_stay_within_the_picture_and_never_overlap(labels):
    boxes = np.array([(x, y, x + 30, y + 60) for (x, y), _ in labels], float)
    places = label_places(boxes, [width for _, width in labels], (400, 240), kept=1)
    assert places[0] is not None
    placed = np.array([each for each in places if each is not None])
    assert (placed >= 0).all() and (placed[:, 2:] <= (400, 240)).all()
    assert not iog(placed[1:], boxes[0]).any()
    assert iog(placed[:, None], placed) == pytest.approx(np.eye(len(placed)))


@pytest.mark.parametrize("size", [(854, 480), (3840, 2160)])
def test_an_alert_shows_in_the_picture_and_the_footer_at_any_resolution(make_pipeline, size):
    pipeline, frames = (
        make_pipeline(),
        drive(Body("car", 21 + 0j), seconds=1.5, camera=Camera.from_fov(*size, 80)),
    )
    picture = annotated(frames[-1], [*map(pipeline.process, frames)][-1], pipeline.settings)
    red = (picture == palette.ALERT[::-1]).all(-1)
    assert red[:540].sum() > 500 < red[540:].sum()


def test_the_clock():
    assert (clock(59.96), clock(1.7e9 + 0.25)) == ("1:00.0", "2023-11-14 22:13:20.2 UTC")
