"""The names that detectors and data sets give to road users."""

from functools import lru_cache

from risk_tube_ros.geometry.road_users import Kind

SYNONYMS = {
    "pedestrian": "person", "person_sitting": "person", "walker": "person",
    "cyclist": "bicycle", "bike": "bicycle", "rider": "bicycle",
    "motorbike": "motorcycle", "motorcyclist": "motorcycle",
    "vehicle": "car", "van": "car", "lorry": "truck", "tram": "bus", "train": "bus",
}  # fmt: skip
COCO = (
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,"
    "backpack,umbrella,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,"
    "baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,"
    "bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,"
    "potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,"
    "oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"
).split(",")
# These hang above the road or are carried, so their boxes say nothing about the ground.
OFF_THE_GROUND = frozenset(
    {"traffic light", "stop sign", "clock", "kite", "airplane", "backpack", "handbag", "tie"}
    | {"umbrella", "cell phone"}
)
# Another label set may mean a car by these, so they stay indices, and their boxes decide.
DOUBTED_INDICES = frozenset(str(COCO.index(name)) for name in OFF_THE_GROUND)


@lru_cache(maxsize=1024)
def label_of(class_id: str) -> str:
    """The label for a class given by name, or by its index among COCO's 80."""
    name = class_id.strip().lower()
    if name.isdecimal() and len(name) < 3 and int(name) < len(COCO):
        name = str(int(name)) if COCO[int(name)] in OFF_THE_GROUND else COCO[int(name)]
    return SYNONYMS.get(name, name) or "unknown"


@lru_cache(maxsize=1024)
def kind_of(label: str) -> Kind:
    return Kind.__members__.get(label.upper(), Kind.UNKNOWN)
