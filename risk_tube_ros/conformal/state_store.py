"""Stores the online state across restarts. Replays neither read nor change it."""

import hashlib
from pathlib import Path

from platformdirs import user_state_path

from risk_tube_ros.conformal.online import OnlineCalibrator, OnlineState
from risk_tube_ros.support.errors import InputError


class StateStore:
    """A file that the user names is always kept. The default one is for a live camera alone."""

    def __init__(self, calibrator: OnlineCalibrator, chosen: Path | None, camera_name: str) -> None:
        self._calibrator, self._chosen = calibrator, chosen is not None
        fresh = calibrator.fresh_state
        key = hashlib.sha256(f"{camera_name} {fresh.model_hash} {fresh.calibration_hash}".encode())
        self.path = (
            chosen or user_state_path("risk_tube_ros") / f"online-{key.hexdigest()[:16]}.json"
        )
        self._saved = self._read()
        self.keeping = False
        self.follow(live=False)

    def follow(self, live: bool) -> None:
        """Switch to the kept state for a live camera, and to the calibration for a replay."""
        if (live or self._chosen) != self.keeping:
            self.save()
            self.keeping = not self.keeping
            self._calibrator.restart(self._saved if self.keeping else self._calibrator.fresh_state)

    def save(self) -> None:
        if self.keeping and (state := self._calibrator.thresholds.state) != self._saved:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            state.save(self.path)
            self._saved = state

    def reset(self) -> None:
        self._calibrator.restart(self._calibrator.fresh_state)
        self.save()

    def _read(self) -> OnlineState:
        fresh = self._calibrator.fresh_state
        state = OnlineState.load(self.path) if self.path.exists() else fresh
        if (state.model_hash, state.calibration_hash) != (fresh.model_hash, fresh.calibration_hash):
            raise InputError(
                f"{self.path} belongs to another model or calibration: move it away, "
                "or set another state_file"
            )
        return state
