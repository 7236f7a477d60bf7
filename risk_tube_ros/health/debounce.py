"""A fault that is declared, and withdrawn, only after some seconds of evidence."""

from risk_tube_ros.support.arrays import clamp


class Debounce:
    def __init__(self, to_trip: float, to_clear: float) -> None:
        self._to_trip, self._to_clear = to_trip, to_clear
        self._level, self.tripped = 0.0, False

    def update(self, seconds: float) -> bool:
        """Take evidence: positive for the fault, negative against it, and 0 if there is none."""
        self._level = clamp(self._level + seconds, 0, max(self._to_trip, self._to_clear))
        if seconds > 0 and self._level >= self._to_trip:
            self._level, self.tripped = max(self._to_trip, self._to_clear), True
        self.tripped &= self._level > 0
        return self.tripped
