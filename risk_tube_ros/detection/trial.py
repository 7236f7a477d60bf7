"""The start-up trial: a detector is run on a picture whose road users are known.

A file does not say how it wants its image, and when fed wrongly most find nothing, which looks
like a clear road. So the picture chooses how a file is read, and a blind one is refused.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from risk_tube_ros.detection import tuning
from risk_tube_ros.detection.decoder import Decoder, Labels, first_preprocessing, likely_decoders
from risk_tube_ros.detection.framing import Framing, Size
from risk_tube_ros.detection.merging import FAMILIES
from risk_tube_ros.detection.network import Network
from risk_tube_ros.detection.preprocessing import PREPROCESSINGS, YOLO, Preprocessing
from risk_tube_ros.geometry.boxes import iou
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.sensing.labels import UNKNOWN, kind_of
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.files import PACKAGE
from risk_tube_ros.support.pictures import read_picture

# Frame 56 of the sample drive, from column 160 and row 80, with the simulator's boxes.
PICTURE = PACKAGE / "samples" / "trial.jpg"
PICTURE_SIZE = 320, 240
ROAD_USERS = Detections.of(
    [[132, 68, 182, 185], [48, 81, 114, 118], [255, 81, 285, 103]],
    [1, 1, 1],
    ["person", "car", "car"],
)


@dataclass(frozen=True)
class Trial:
    """What one way of reading a file makes of the picture."""

    decoder: Decoder
    found: Detections

    @property
    def overlaps(self) -> Array:
        """(road users, boxes): which box lies on which road user."""
        return iou(ROAD_USERS.boxes[:, None], self.found.boxes) >= tuning.FOUND

    @property
    def recognised(self) -> Array:
        """The overlaps of boxes that have the right family of class, such as truck for a car."""
        return self.overlaps & (FAMILIES[ROAD_USERS.kinds, None] == FAMILIES[self.found.kinds])

    @property
    def expected(self) -> Array:
        """Which road users the detector has a class for."""
        return np.isin(ROAD_USERS.kinds, [kind_of(label) for label in self.decoder.labels])

    @property
    def gives_road_users(self) -> bool:
        """Anywhere in the picture. A class without a name may be one."""
        return bool((self.found.kinds != Kind.UNKNOWN).any()) or UNKNOWN in self.found.labels

    @property
    def merit(self) -> tuple[int, int]:
        """How many road users have a box of the right family, and how many of the very class."""
        same = self.overlaps & (ROAD_USERS.kinds[:, None] == self.found.kinds)
        return self.recognised.any(1).sum(), same.any(1).sum()


def best_trial(network: Network, size: Size, names: Labels) -> Trial:
    """Try the likeliest ways to read the file first, and stop at one that finds a road user."""
    picture = read_picture(PICTURE)

    @cache
    def run(preprocessing: Preprocessing) -> tuple[Array, Framing]:
        framing = preprocessing.framing(PICTURE_SIZE, size)
        return network.run(picture, framing, preprocessing), framing

    decoders = likely_decoders(network, run(first_preprocessing(network))[0], size, names)
    likely = decoders[0].layout.preprocessings
    trials: dict[Preprocessing, Trial] = {}
    for preprocessing in dict.fromkeys(likely + PREPROCESSINGS):
        fed = [replace(each, preprocessing=preprocessing) for each in decoders]
        try:
            named = [Trial(each, each.detections(*run(preprocessing), None)) for each in fed]
        except InputError:
            if not trials:
                raise
            continue  # the wrong range of pixels can overflow
        trials[preprocessing] = trial = max(named, key=lambda each: each.merit)
        if trial.overlaps.any():
            return trial

    # Unconfirmed, a letterbox is the safer guess: it distorts nothing, and it does give boxes.
    if YOLO in likely and YOLO in trials and trials[YOLO].gives_road_users:
        return trials[YOLO]
    return trials[likely[0]]


def verdict(trial: Trial, min_score: float | None) -> str:
    """Refuse a detector that fails its trial. Return what is still in doubt, if anything."""
    decoder, located, expected = trial.decoder, trial.overlaps.any(1), trial.expected
    if not located.any():
        if decoder.labels and not expected.any():
            return "could not be tried, as it knows neither people nor cars: check its boxes"
        if trial.gives_road_users:
            return f"gives boxes, but none on the road users in {PICTURE}: check its boxes"
        raise InputError(
            f"it is blind: read as {decoder.layout.name}, it finds neither the person nor the cars "
            f"in {PICTURE}. Export it again with its makers' script, or if it knows only other "
            "things, name them in the setting classes"
        )
    seen = np.where(expected[:, None], trial.recognised, trial.overlaps)
    if not seen.any():
        user, box = np.argwhere(trial.overlaps)[0]
        raise InputError(
            f"it calls a {ROAD_USERS.labels[user]} {trial.found.labels[box]!r} in {PICTURE}: "
            "set classes to the label set that it was trained on"
        )
    if min_score and min_score > (best := trial.found.scores[seen.any(0)].max()):
        return f"scores plain road users {best:.2f} at most, below min_score: lower that"
    if missed := set(ROAD_USERS.labels[expected]) - set(ROAD_USERS.labels[seen.any(1)]):
        return f"finds no {missed.pop()} in {PICTURE}: check its boxes, and the setting classes"
    return ""
