import struct
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import PICTURE, bayer, raw

from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.images import decode_depth, decode_image, is_depth, raw_size
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import eight_bit, read_picture

GREY = PICTURE[..., 1]
METRES = np.array([[0.5, 12.25, np.nan], [np.nan, 3.0, 60.0]], np.float32)
MILLIMETRES = np.nan_to_num(METRES * 1000).astype(np.uint16)


def compressed(pixels, form, suffix=".png", header=b""):
    data = header + cv2.imencode(suffix, pixels)[1].tobytes()
    return replace(compose.image(0, PICTURE, 90), format=form, data=np.frombuffer(data, np.uint8))


def error_of(picture, truth=PICTURE):
    return np.abs(picture.astype(int) - np.atleast_3d(truth)).mean()


def planes(encoding):
    height, width = GREY.shape
    luma, chroma = np.split(cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_I420), [height])
    pairs = np.dstack(chroma.reshape(2, height // 2, -1)[:: -1 if encoding == "nv21" else 1])
    if encoding == "nv24":
        pairs = pairs.repeat(2, 0).repeat(2, 1)
    return np.vstack([luma, pairs.reshape(-1, width)])


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
@pytest.mark.parametrize(
    ("form", "padding"),
    [
        ("picture rows", 0),
        ("picture rows", 6),
        ("all rows", 0),
        ("all rows", 128),
        ("bytes by height", 0),
    ],
)
def test_semi_planar_images_however_their_size_is_stated(encoding, padding, form):
    message = raw(planes(encoding), encoding, padding * (encoding != "nv24"))
    if form != "all rows":
        message.height = len(PICTURE)
    if form == "bytes by height":
        message.step = len(message.data) // message.height
    assert raw_size(message) == (128, 96)
    assert error_of(decode_image(message)) < 2


def test_generic_encodings_are_in_opencvs_order():
    four = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA)
    assert error_of(decode_image(raw(PICTURE, "8UC3", 2))) == 0
    assert error_of(decode_image(raw(four, "8UC4"))) == 0
    assert error_of(decode_image(raw(GREY, "8UC1")), GREY) == 0


@pytest.mark.parametrize(
    ("pixels", "form", "truth"),
    [
        (bayer("grbg"), "bayer_grbg8; png compressed ", PICTURE),
        (bayer("rggb").astype(np.uint16) * 16, "bayer_rggb16; png compressed ", PICTURE),
        (GREY, "bayer_rggb8; jpeg compressed mono8", GREY),
        (PICTURE, "bayer_rggb8; jpeg compressed bgr8", PICTURE),
        (PICTURE, "rgb8; jpeg compressed bgr8", PICTURE),
        (PICTURE[..., ::-1], "rgb8; tiff compressed ", PICTURE),
        (PICTURE.astype(np.uint16) * 257, "rgb16; png compressed bgr16", PICTURE),
        (GREY, "mono16; jpeg compressed mono8", GREY),
    ],
)
def test_the_format_says_what_a_compressed_image_holds(pixels, form, truth):
    assert error_of(decode_image(compressed(pixels, form)), truth) < 1.5


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_sensor_that_fills_only_some_of_16_bits(tmp_path, bits):
    grey, mosaic = (each.astype(np.uint16) << bits - 8 for each in (GREY, bayer("bggr")))
    grey[0, 0] = 65535  # a hot pixel
    assert error_of(decode_image(raw(grey, "mono16")), GREY) < 1
    assert error_of(decode_image(raw(mosaic, "bayer_bggr16")), PICTURE) < 2
    for name in "a.png", "a.tiff":
        cv2.imwrite(str(tmp_path / name), grey)
        assert error_of(read_picture(tmp_path / name), GREY) < 1


def test_a_scene_that_brightens_slowly_never_flickers():
    gains = np.geomspace(3, 255, 450)  # 1% a frame
    means = [eight_bit((GREY * gain).astype(np.uint16)).mean() for gain in gains]
    assert min(means) > 60
    assert np.abs(np.diff(np.log(means))).max() < 0.03


def test_a_jpeg_that_lost_a_ten_bit_picture_is_refused():
    with pytest.raises(InputError, match="as PNG"):
        decode_image(compressed(GREY >> 6, "mono16; jpeg compressed mono8", ".jpg"))


def depth_messages():
    a, b = 60000.0, -100.0
    inverse = np.nan_to_num(a / METRES / 4 + b).round().astype(np.uint16)
    header = struct.pack("<i2f", 0, a / 4, b)
    return [
        raw(MILLIMETRES, "16UC1", 3),
        replace(raw(METRES.astype(">f4"), "32FC1", 5), is_bigendian=1),
        compressed(MILLIMETRES, "16UC1; png compressed "),
        compressed(MILLIMETRES, "16UC1; compressedDepth", header=bytes(12)),
        compressed(inverse, "32FC1; compressedDepth png", header=header),
    ]


@pytest.mark.parametrize("message", depth_messages())
def test_depth_is_read_in_metres_and_never_passes_for_colour(message):
    assert is_depth(message)
    assert decode_depth(message).dtype == np.float32
    np.testing.assert_allclose(decode_depth(message), METRES, rtol=0.005)
    with pytest.raises(InputError, match=r"C1.* holds depth"):
        decode_image(message)


def test_mono16_is_depth_only_when_asked_and_colour_never_is():
    message = raw(MILLIMETRES, "mono16")
    assert not is_depth(message)
    np.testing.assert_allclose(decode_depth(message), METRES)
    for colour in raw(PICTURE, "bgr8"), compressed(GREY, "png"):
        with pytest.raises(InputError, match="holds no depth"):
            decode_depth(colour)


@pytest.mark.parametrize("form", ["h264", "h265", "zstd", "theora", "16UC1; compressedDepth rvl"])
def test_other_transports_are_not_called_damaged(form):
    message = compressed(GREY, form, header=bytes(40))
    with pytest.raises(InputError, match="image_transport republish") as error:
        (decode_depth if is_depth(message) else decode_image)(message)
    assert form in str(error.value) and "damaged" not in str(error.value)


@pytest.mark.parametrize("encoding", ["nv12", "nv24", "yuyv", "bayer_rggb16", "rgba16", "32FC1"])
@given(st.integers(0, 6), st.integers(0, 6), st.integers(0, 50), st.sampled_from([0, 1, 1.5, 3]))
def test_any_raw_image_is_decoded_or_refused(encoding, width, height, step, share):
    data = np.full(int(height * step * share), 255, np.uint8)
    message = replace(raw(GREY, encoding), width=width, height=height, step=step, data=data)
    with suppress(InputError):
        decoded = (decode_depth if is_depth(message) else decode_image)(message)
        assert decoded.shape[1::-1] == raw_size(message)
