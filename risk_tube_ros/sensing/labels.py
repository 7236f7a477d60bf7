"""The names that detectors and data sets give to road users."""

import re
from difflib import get_close_matches
from functools import lru_cache

from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.support.errors import InputError

UNKNOWN = "unknown"
BACKGROUND = "background"

# By COCO's category ids, of which 11 were never labelled.
COCO_CATEGORIES = (
    "background,person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,"
    "fire hydrant,n/a,stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,"
    "zebra,giraffe,n/a,backpack,umbrella,n/a,n/a,handbag,tie,suitcase,frisbee,skis,snowboard,"
    "sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,n/a,"
    "wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,"
    "pizza,donut,cake,chair,couch,potted plant,bed,n/a,dining table,n/a,n/a,toilet,n/a,tv,laptop,"
    "mouse,remote,keyboard,cell phone,microwave,oven,toaster,sink,refrigerator,n/a,book,clock,"
    "vase,scissors,teddy bear,hair drier,toothbrush"
)
LABEL_SETS = {
    name: tuple(names.split(","))
    for name, names in {
        "coco80": COCO_CATEGORIES.removeprefix("background,").replace("n/a,", ""),
        "coco91": COCO_CATEGORIES,
        "voc": "background,aeroplane,bicycle,bird,boat,bottle,bus,car,cat,chair,cow,diningtable,"
        "dog,horse,motorbike,person,pottedplant,sheep,sofa,train,tvmonitor",
        "kitti": "car,van,truck,pedestrian,person_sitting,cyclist,tram,misc",
        "bdd100k": "pedestrian,rider,car,truck,bus,train,motorcycle,bicycle,traffic light,"
        "traffic sign",
        "nuscenes": "car,truck,trailer,bus,construction_vehicle,bicycle,motorcycle,pedestrian,"
        "traffic_cone,barrier",
    }.items()
}
COCO, COCO91 = LABEL_SETS["coco80"], LABEL_SETS["coco91"]
# In lower case, and without punctuation.
SPELLINGS = {name: name for name in LABEL_SETS} | {
    "coco": "coco80", "mscoco": "coco80", "bdd": "bdd100k", "nuimages": "nuscenes",
    "pascal": "voc", "pascalvoc": "voc", "voc2007": "voc", "voc2012": "voc",
}  # fmt: skip
# A user who writes one of these means a set, and not a detector's only class.
OTHER_SETS = "cityscapes", "waymo", "objects365", "openimages", "lvis", "visdrone"
FILE_NAME = re.compile(r"\.(txt|names|json|ya?ml)$")

# With spaces for underscores and hyphens.
SYNONYMS = {
    "pedestrian": "person", "person sitting": "person", "other person": "person",
    "walker": "person", "human": "person", "people": "person",
    "cyclist": "bicycle", "bike": "bicycle", "rider": "bicycle",
    "motorbike": "motorcycle", "motorcyclist": "motorcycle", "motor": "motorcycle",
    "vehicle": "car", "other vehicle": "car", "van": "car", "vehicle.emergency.police": "car",
    "lorry": "truck", "trailer": "truck", "caravan": "truck", "ambulance": "truck",
    "construction vehicle": "truck", "vehicle.construction": "truck",
    "tram": "bus", "train": "bus",
    "aeroplane": "airplane", "trafficlight": "traffic light", "trafficsign": "traffic sign",
    "": UNKNOWN, "n/a": UNKNOWN, BACKGROUND: UNKNOWN,
}  # fmt: skip
# These hang above the road or are carried, so their boxes say nothing about the ground.
OFF_THE_GROUND = frozenset(
    {"traffic light", "traffic sign", "stop sign", "clock", "kite", "airplane"}
    | {"backpack", "handbag", "tie", "umbrella", "cell phone"}
)
# Another label set may mean a car by these, so they stay indices, and their boxes decide.
DOUBTED_INDICES = frozenset(str(at) for at, name in enumerate(COCO) if name in OFF_THE_GROUND)


@lru_cache(maxsize=64)
def class_names(classes: str) -> tuple[str, ...]:
    """The names, by index, that the setting `classes` gives: a label set's, or its own."""
    word = re.sub(r"[\W_]", "", classes.lower())
    if not word:
        raise _refusal(classes, "names no class")
    if "," in classes:
        return tuple(name.strip() for name in classes.strip().removesuffix(",").split(","))
    if word in SPELLINGS:
        return LABEL_SETS[SPELLINGS[word]]
    close = get_close_matches(word, SPELLINGS, 1, 0.75) or [*filter(word.startswith, LABEL_SETS)]
    if close:
        raise _refusal(classes, f"is no label set, though it is close to {SPELLINGS[close[0]]}")
    if word in OTHER_SETS or FILE_NAME.search(classes.strip().lower()):
        raise _refusal(classes, "is no known label set")
    return (classes.strip(),)


@lru_cache(maxsize=1024)
def label_of(class_id: str, classes: str | None = None) -> str:
    """The label for a class given by name, or by its index in `classes`: by default COCO's 80."""
    text = class_id.strip()
    if not text.isdecimal() or len(text) > 9:
        return label_of_name(text)
    index = int(text)
    if classes:
        names = class_names(classes)
        return label_of_name(names[index]) if index < len(names) else UNKNOWN
    if index >= len(COCO) or str(index) in DOUBTED_INDICES:
        return str(index)
    return label_of_name(COCO[index])


def label_of_name(name: str) -> str:
    """Our word for a class if we have one, or else its own name in lower case."""
    name = name.strip().lower()
    words = re.sub(r"[\s_-]+", " ", name).strip()
    # nuScenes' categories are paths, such as human.pedestrian.adult, below a broad first part.
    for part in words, *words.split(".")[:0:-1]:
        label = SYNONYMS.get(part, part)
        if label in OFF_THE_GROUND or label.upper() in Kind.__members__:
            return label
    return UNKNOWN if name.isdecimal() else name


@lru_cache(maxsize=1024)
def kind_of(label: str) -> Kind:
    return Kind.__members__.get(label.upper(), Kind.UNKNOWN)


def _refusal(classes: str, fault: str) -> InputError:
    return InputError(
        f"classes {classes!r} {fault}: give one of {', '.join(LABEL_SETS)}, "
        "or the names in order, each followed by a comma"
    )
