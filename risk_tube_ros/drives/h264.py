"""The frame rate in the header of a bare H.264 stream, which newer OpenCV versions ignore.

The fields are those of ITU-T H.264, 7.3.2.1 (sequence parameter set) and E.1.1 (its VUI).
"""

import re

PARAMETER_SET = re.compile(rb"\x00\x00\x01[\x27\x47\x67](.{4,512}?)(?:\x00\x00\x01|\Z)", re.DOTALL)
HIGH_PROFILES = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}


def frame_rate(stream: bytes) -> float | None:
    """Frames per second, if the stream's first sequence parameter set states them."""
    if not (found := PARAMETER_SET.search(stream)):
        return None
    bits = _Bits(found[1].replace(b"\x00\x00\x03", b"\x00\x00"))
    try:
        _skip_to_vui(bits)
        return _rate_in_vui(bits) if bits.read(1) else None
    except EOFError:
        return None


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value, self._left = int.from_bytes(data, "big"), 8 * len(data)

    def read(self, count: int) -> int:
        self._left -= count
        if self._left < 0:
            raise EOFError
        return self._value >> self._left & (1 << count) - 1

    def golomb(self) -> int:
        """An unsigned Exp-Golomb code."""
        zeros = 0
        while not self.read(1):
            zeros += 1
        return (1 << zeros) - 1 + self.read(zeros)

    def skip_golombs(self, count: int) -> None:
        for _ in range(count):
            self.golomb()


def _skip_to_vui(bits: _Bits) -> None:
    profile = bits.read(24) >> 16
    bits.skip_golombs(1)  # id
    if profile in HIGH_PROFILES:
        full_chroma = bits.golomb() == 3
        bits.read(full_chroma)  # separate planes
        bits.skip_golombs(2)  # bit depths
        bits.read(1)  # transform bypass
        for index in range((12 if full_chroma else 8) * bits.read(1)):
            if bits.read(1):
                _skip_scaling_list(bits, 16 if index < 6 else 64)
    bits.skip_golombs(1)  # largest frame number
    if (order_type := bits.golomb()) == 0:
        bits.skip_golombs(1)
    elif order_type == 1:
        bits.read(1)
        bits.skip_golombs(2)
        bits.skip_golombs(bits.golomb())
    bits.skip_golombs(1)  # reference frames
    bits.read(1)  # gaps allowed
    bits.skip_golombs(2)  # size
    bits.read(1 if bits.read(1) else 2)  # interlacing, direct inference
    bits.skip_golombs(4 * bits.read(1))  # cropping


def _skip_scaling_list(bits: _Bits, length: int) -> None:
    scale = 8
    for _ in range(length):
        code = bits.golomb()
        if not (scale := (scale + ((code + 1) // 2 if code % 2 else -(code // 2))) % 256):
            return


def _rate_in_vui(bits: _Bits) -> float | None:
    if bits.read(1) and bits.read(8) == 255:  # aspect ratio
        bits.read(32)
    bits.read(bits.read(1))  # overscan
    if bits.read(1) and bits.read(5) & 1:  # signal type, with its colour description
        bits.read(24)
    bits.skip_golombs(2 * bits.read(1))  # chroma location
    if not bits.read(1):
        return None
    tick, time_scale = bits.read(32), bits.read(32)
    return time_scale / (2 * tick) if tick else None  # a frame is two ticks
