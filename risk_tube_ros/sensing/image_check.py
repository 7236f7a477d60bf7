"""Finds a covered, dazzled, fogged or frozen camera, and the vehicle's bonnet, in thumbnails."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing import tuning
from risk_tube_ros.sensing.frame import NANO, Frame, ImageFault, ImageReport
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError

WIDTH, HEIGHT, CELL = 160, 80, 5  # the thumbnail and its cells, in pixels
MIDDLE = np.s_[4:12, 8:24]  # the cells of the middle half, across and down
THIRD = HEIGHT // 3
PERCENTILES = np.array([1, 20, 50, 90, 99])
LOWER = np.s_[HEIGHT // 2 :, WIDTH // 4 : -WIDTH // 4]  # where a bonnet is looked for
# The outlines that it may have there, as a row for each column, up to 30% of the picture high.
ARCS = np.array([
    np.minimum(top + droop * np.linspace(-1, 1, WIDTH // 2) ** 2, HEIGHT // 2 - 1).round()
    for top in range(HEIGHT // 5, HEIGHT // 2 - 2)
    for droop in range(0, 12, 2)
], int)  # fmt: skip


@dataclass(frozen=True)
class CheckedReport(ImageReport):
    """A report from the pixels themselves, which need not be checked again."""


@dataclass(frozen=True)
class Thumbnail:
    """Values are grey levels, from 0 to 255."""

    grey: Array  # (HEIGHT, WIDTH), smoothed
    samples: Array  # single pixels of the image, with all their noise
    noise: float  # the standard deviation of a pixel before smoothing
    detail: Array  # by cell, the RMS of a band-pass filter
    detailed: Array  # by cell, whether that is more than noise
    sharpness: float  # the RMS of the finest band over that of the next; about 1 in focus

    @classmethod
    def of(cls, image: Array) -> "Thumbnail":
        double = cv2.resize(image, (2 * WIDTH, 2 * HEIGHT))
        fine: Array = cv2.cvtColor(double, cv2.COLOR_BGR2GRAY).astype(np.float32)
        sharp: Array = cv2.resize(fine, (WIDTH, HEIGHT))
        grey: Array = cv2.GaussianBlur(sharp, (3, 3), 0)
        levels = _cells(grey)
        diagonal = fine[::2, ::2] - fine[1::2, ::2] - fine[::2, 1::2] + fine[1::2, 1::2]
        unclipped = np.sort(_cells(np.abs(diagonal))[levels < tuning.WHITE]) / 4
        noise = float(unclipped[len(unclipped) // 3]) if len(unclipped) else 0.0
        power = _cells((grey - cv2.blur(grey, (CELL, CELL))) ** 2)
        least = np.maximum(tuning.NOISE_DETAIL * noise, tuning.WEBER_DETAIL * levels)
        detailed = power > (least + tuning.LEAST_DETAIL) ** 2
        finest = max(float(np.mean((sharp - grey) ** 2)) - noise**2, 0)
        sharpness = (finest / max(float(power.mean()), 1e-6)) ** 0.5
        samples = cv2.resize(image, (64, 32), interpolation=cv2.INTER_NEAREST)[..., 1]
        return cls(grey, samples, noise, np.sqrt(power), detailed, sharpness)

    def moved(self, other: "Thumbnail") -> float:
        """The share of the detailed cells that differ as if their content had moved."""
        change = self.grey - other.grey
        change = _cells(np.abs(change - change.mean()))
        moved = change > tuning.SHIFT * self.detail + self.noise + tuning.LEAST_DETAIL
        return float((moved & self.detailed).sum() / max(self.detailed.sum(), 1))

    def renewed(self, other: "Thumbnail") -> float:
        """The share of the unclipped samples that differ at all."""
        unclipped = (self.samples > 0) & (self.samples < 255)
        return float((unclipped & (self.samples != other.samples)).sum() / max(unclipped.sum(), 1))


def _cells(values: Array) -> Array:
    return cv2.resize(values, (WIDTH // CELL, HEIGHT // CELL), interpolation=cv2.INTER_AREA)


def view_fault(view: Thumbnail) -> ImageFault:
    """What one picture shows to be wrong."""
    ranked = np.sort(view.grey[::2, ::2], axis=None)
    darkest, dark, median, bright, brightest = ranked[PERCENTILES * len(ranked) // 100]
    white = view.grey > tuning.WHITE
    glare = _cells(white.astype(np.float32))[MIDDLE].mean()
    # A white sky has a darker road below it, and a tunnel's mouth has dark walls around it.
    if (
        (glare > tuning.GLARE and median > tuning.DAYLIGHT)
        or white[THIRD:].mean() > tuning.WASHED_OUT
        or (white.mean() > tuning.OVEREXPOSED and dark > tuning.PALE)
    ):
        return ImageFault.DAZZLED
    if view.detailed.mean() < tuning.BLANK:
        return ImageFault.DAZZLED if median > tuning.BRIGHT else ImageFault.COVERED
    if brightest - darkest < tuning.LEAST_CONTRAST * brightest or view.sharpness < tuning.BLURRED:
        return ImageFault.FOGGED
    # Mud has one tone over most of the picture. So have the night and a tunnel.
    alike = np.abs(view.grey - median) < tuning.SAME_TONE * brightest
    spread = min(alike[:THIRD].mean(), alike[-THIRD:].mean()) > tuning.MUD_SPREAD
    one_tone = alike.mean() > (tuning.MUD_SHARE if spread else tuning.SKY_SHARE)
    if one_tone and tuning.NIGHT < median < tuning.PALE and glare < tuning.TUNNEL_MOUTH:
        needed = tuning.DETAIL_PAST_MUD
    else:
        needed = tuning.DETAIL_BY_DAY if bright > tuning.DAYLIGHT else tuning.DETAIL_BY_NIGHT
    # Tape leaves whole columns blank, from the sky down to the road. The night does not.
    taped = view.detailed[:, MIDDLE[1]].any(0).mean() < tuning.OPEN_COLUMNS
    return ImageFault.COVERED if taped or view.detailed[MIDDLE].mean() < needed else ImageFault.NONE


class FreezeCheck:
    """A still picture is frozen if the vehicle moves, if its noise has ended, or, without
    odometry, if it stopped faster than a vehicle can."""

    def __init__(self, first: Thumbnail) -> None:
        self._last = self._anchor = first  # the anchor is the last picture that moved
        self._still = self._travelled = self._repeating = 0.0  # s, m and s
        self._noiseless = False  # whether any picture since the anchor lacked fresh noise
        self._motion = deque([0.0], maxlen=2)  # of the last steps that moved
        self._noise = deque([0.0], maxlen=tuning.NOISY_LOOKS)  # of the last steps that differed

    def update(self, view: Thumbnail, dt: float, speed: float | None) -> bool:
        renewed, motion = view.renewed(self._last), view.moved(self._last)
        self._last = view
        if view.moved(self._anchor) > tuning.STILL_SHARE:
            if self._still > tuning.FROZEN_AFTER:
                self._motion.clear()
            self._motion.append(motion)
            self._anchor, self._still, self._travelled, self._noiseless = view, 0.0, 0.0, False
        else:
            self._still += dt
            self._travelled += abs(speed or 0) * dt
            self._noiseless |= renewed < tuning.NOISE_SHARE
        if renewed:
            if self._repeating:  # a codec renews its noise only now and then
                self._noise.clear()
            self._noise.append(renewed if motion < tuning.MOVING_SHARE else 0.0)
        self._repeating = 0.0 if renewed else self._repeating + dt

        if self._repeating > tuning.FROZEN_AFTER and self._had_noise():
            return True
        if self._still < tuning.FROZEN_AFTER:
            return False
        if speed is None:
            return self._noiseless and max(self._motion) > tuning.MOVING_SHARE
        # A bare road may look the same from one metre to the next, but for its noise.
        telling = self._noiseless or view.detailed.mean() > tuning.RICH_DETAIL
        return bool(telling) and self._travelled > tuning.FROZEN_DISTANCE

    def _had_noise(self) -> bool:
        """Sensor noise is steady, whereas the changes of a gentle stop die away."""
        least = max(tuning.NOISE_SHARE, tuning.STEADY_NOISE * max(self._noise))
        return len(self._noise) == tuning.NOISY_LOOKS and min(self._noise) > least


class BonnetEdge:
    """Looks for an arc across the picture that stays while driving, with less change below it."""

    def __init__(self) -> None:
        self.share = 0.0
        self._looks = 0
        self._means = np.zeros((3, HEIGHT // 2, WIDTH // 2), np.float32)

    def update(self, view: Thumbnail, before: Thumbnail) -> None:
        """Takes two successive pictures of a scene that moves."""
        slope = np.gradient(view.grey[LOWER], axis=0)
        seen = np.stack([slope, np.abs(slope), np.abs(view.grey[LOWER] - before.grey[LOWER])])
        self._looks += 1
        self._means += (seen - self._means) / min(self._looks, tuning.BONNET_MEMORY)
        if self._looks < tuning.BONNET_LOOKS:
            return
        slope, steepness, change = self._means
        rows = np.arange(1, len(change) + 1, dtype=np.float32)[:, None]
        above, below = change.cumsum(0) / rows, (change[::-1].cumsum(0) / rows)[::-1]
        edges = np.abs(slope) > np.maximum(tuning.STEADY_EDGE * steepness, tuning.BONNET_EDGE)
        edges &= below < tuning.BONNET_CHANGE * above
        widths = edges[ARCS, np.arange(WIDTH // 2)].mean(1)
        tops = ARCS[widths > tuning.BONNET_WIDTH, WIDTH // 4]
        self.share = float(len(change) - 0.5 - np.median(tops)) / HEIGHT if len(tops) else 0.0


class ImageCheck:
    """The state of one camera. It looks at the first image of each LOOK_PERIOD of the stamps, so
    that every path that is given the same images comes to the same report."""

    def __init__(self) -> None:
        self._last: tuple[int, Thumbnail, FreezeCheck] | None = None
        self._bonnet = BonnetEdge()
        self._fault, self._doubt = ImageFault.NONE, 0.0  # s of bad pictures, less the good ones
        self._report: CheckedReport | None = None

    def checked(self, frame: Frame) -> Frame:
        """The frame with a report on its image, unless it has one or no image that can be read."""
        if frame.image and not isinstance(frame.report, CheckedReport):
            with suppress(InputError):
                own = self.update(frame.stamp_ns, frame.upright_image, frame.ego)
                return replace(frame, report=merged(frame.report, own))
        return frame

    def update(self, stamp: int, image: Callable[[], Array], ego: Ego | None) -> CheckedReport:
        """`image` is called only if a look is due, and may raise InputError."""
        if self._last and self._report:
            then, before, freeze = self._last
            if -tuning.REWIND < stamp - then < tuning.PAUSE * NANO:
                if stamp // tuning.LOOK_PERIOD > then // tuning.LOOK_PERIOD:
                    view = Thumbnail.of(image())
                    self._last = stamp, view, freeze
                    self._report = self._look(view, before, freeze, (stamp - then) / NANO, ego)
                return self._report
        view = Thumbnail.of(image())
        self._last, self._fault = (stamp, view, FreezeCheck(view)), view_fault(view)
        self._doubt = tuning.FAULT_AFTER * bool(self._fault)  # no good picture speaks for it yet
        self._report = CheckedReport(self._fault, bonnet=self._bonnet.share)
        return self._report

    def _look(
        self, view: Thumbnail, before: Thumbnail, freeze: FreezeCheck, dt: float, ego: Ego | None
    ) -> CheckedReport:
        fault, frozen = view_fault(view), freeze.update(view, dt, ego.speed if ego else None)
        self._doubt = min(max(self._doubt + (dt if fault else -2 * dt), 0), tuning.FAULT_AFTER)
        if not self._doubt or (fault and self._doubt == tuning.FAULT_AFTER):
            self._fault = fault
        driving = ego is None or abs(ego.speed) > tuning.CREEPING
        if driving and not fault and view.moved(before) > tuning.MOVING_SHARE:
            self._bonnet.update(view, before)
        fault = _worst(self._fault, ImageFault.FROZEN if frozen else ImageFault.NONE)
        return CheckedReport(fault, bonnet=self._bonnet.share)


def merged(given: ImageReport, own: ImageReport) -> CheckedReport:
    """A detector's report, with what another check of the same image adds."""
    fault = _worst(given.fault, own.fault)
    return CheckedReport(fault, given.detector_scale, given.bonnet or own.bonnet)


def _worst(*faults: ImageFault) -> ImageFault:
    return min(filter(None, faults), default=ImageFault.NONE)
