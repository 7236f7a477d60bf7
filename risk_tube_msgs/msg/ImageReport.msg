# What detector_node saw of one image, for a risk node that has no images. Sent before its boxes.

std_msgs/Header header  # The image's

uint8 NONE=0
uint8 COVERED=1
uint8 DAZZLED=2
uint8 FROZEN=3
uint8 FOGGED=4
uint8 fault

float32 detector_scale  # The detector's pixels for each of the image's, down the image
float32 bonnet          # The bottom share of the image that shows the vehicle itself; 0 if unknown
