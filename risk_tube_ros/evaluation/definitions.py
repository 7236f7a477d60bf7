"""What each metric means. Every form of the report takes its words from here."""

import re
from collections.abc import Iterable

TERMS = (
    "A tube flags some of the 8 steps of 0.5 s after a frame, as ambiguous or as risk. A step is "
    "true if the object is then in the corridor. In a frame, an object is risky if it has a true "
    "step, and detected if an input box overlaps it with an IoU of 0.5. Its tube is the one that "
    "is matched to its box, with an IoU of 0.3 or more. Brackets hold 90% intervals from "
    "resampling drives."
)
CONSTANT_VELOCITY = (
    "Constant velocity is our tracker's extrapolation, scored by its distance from the corridor. "
    "Its thresholds, one for vehicles and one for vulnerable road users, are set on these very "
    "rows to reach the same object coverage as the {method}, or as near as they can. So the "
    "overall volumes compare, and that tuning favours constant velocity."
)
DEFINITIONS = {
    "coverage": "By frame: of the (object, frame) pairs that are detected and risky, the share "
    "whose true steps all lie in the tube",
    "object_coverage": "By object: that share for each risky object, averaged over the objects, "
    "so that a brief risk counts as much as a long one",
    "volume": "Steps in tubes, less phantoms and the true steps of undetected objects, over the "
    "true steps of detected ones. 1 is perfect",
    "vehicle_coverage": "Coverage of all but the vulnerable road users",
    "vehicle_object_coverage": "Their object coverage",
    "vulnerable_coverage": "Coverage of people and two-wheelers",
    "vulnerable_object_coverage": "Their object coverage",
    "end_to_end_coverage": "Coverage of all labelled objects in view, so that the detector's "
    "misses count",
    "false_alarm_rate": "Of the (object, frame) pairs that are detected and not risky, the share "
    "with a tube",
    "risk_precision": "The share of the steps in state risk that are true",
    "risk_recall": "The share of detected objects' true steps that are in state risk",
    "temporal_consistency": "1 - |changes between flagged and clear - changes in the truth| / 7, "
    "averaged over the pairs of coverage",
    "boundary_alignment": "Agreement with the truth per step, weighted by exp(-|step - c| / 2) "
    "for c at the true start and end, averaged likewise",
    "risk_iou": "IoU of the flagged and true steps, times the mean of those two, averaged likewise",
    "tube_volume": "Flagged steps per frame with any object or track, without phantoms",
    "brake_count": "Per drive, the frames with a tube within 10 m",
    "misaligned_brake_count": "Per drive, the frames in which that and a true risk within 10 m "
    "disagree",
    "flicker_per_track_minute": "Changes between tube and no tube per minute of track",
    "phantom_steps_per_frame": "Flagged steps of phantoms per frame with any object or track",
    "region_coverage_N": "How often the region of step N holds the true position, for detected "
    "objects with a tube",
    "region_area_N": "The mean area of those regions, in m^2",
    "gap_coverage": "How often the gap is at most the true one, for the same objects",
    "time_to_collision_coverage": "Likewise the time to collision, for those that truly close in",
    "held_out_coverage": "Coverage when each drive's thresholds are fitted to the other drives "
    "and to the calibration's generated ones, without hold or online updates",
    "held_out_object_coverage": "Object coverage with those thresholds",
    "held_out_volume": "Volume with those thresholds",
}


def definitions_of(names: Iterable[str]) -> dict[str, str]:
    """The metrics of each step share one entry, with N for its number."""
    return {key: DEFINITIONS[key] for key in (re.sub(r"\d+$", "N", name) for name in names)}
