"""How long messages are waited for and trusted. All by judgement."""

from risk_tube_ros.sensing.frame import NANO

# Stamps.
LATE_LIMIT = 1.0  # s; a stamp further back than this starts a new drive
PAUSE = 5.0  # s; and so does one this far ahead
REFUSED_FRAMES = 3  # frames in a row that may be late or repeat a stamp
FIRST_DT = 0.1  # s

# Pairing by stamp.
WAIT = 0.02  # s for which a frame waits for messages with its stamp
MEASURING = NANO // 2  # ns between looks at the size of compressed images, which takes decoding
REWIND = NANO  # ns; a stamp this far back means that time has started again
PATIENCE = 0.6 * NANO  # ns; a topic that is further behind has stopped

# Odometry.
TOO_OLD = 0.6  # s
TOO_NEW = 0.1  # s
LOOPED = 3 * NANO  # ns; odometry this far ahead of a frame is from before time started again
BASELINE = NANO // 5  # ns over which poses give a speed
CREEPING = 0.3  # m/s
