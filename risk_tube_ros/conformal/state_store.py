"""Stores the online state across restarts. Replays neither read nor change it."""

import fcntl
import hashlib
import os
from contextlib import suppress
from io import FileIO
from pathlib import Path

from platformdirs import user_state_path

from risk_tube_ros.conformal.online import OnlineCalibrator, OnlineState
from risk_tube_ros.ego.mounting import MountingEstimator
from risk_tube_ros.support.errors import InputError

# The hashes of each shipped model and its calibration in earlier releases, the newest first. What
# was learnt on top of those is carried over.
RELEASED = {
    "kinematic": [
        (
            "c7b7e5de8136284f5f60e6b8fc8444732743d0515fbffcf7a5fec7088290b6f3",
            "c5b2eab8b07885dcf0901891c43a775e26001e429e3f566c2d3739d9a6676d57",
        )
    ],
    "visual": [
        (
            "e3650a354f1f53780afab76f172ecd6da4a49db8b52e0538186501ebe21f8a6b",
            "455f450ae3311739236eb661758a544f55c3aac9a077a2d7e4219cec754e7a72",
        )
    ],
}


class InUseError(OSError):
    """Another node holds a state file's lock."""


def lock(path: Path) -> FileIO:
    """Lock `path` until the returned file is closed, or its process ends in any way.

    The lock is on a file beside it, since every save replaces the file itself.
    """
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    file = FileIO(os.open(f"{real}.lock", os.O_RDONLY | os.O_CREAT, 0o666))
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise InUseError(
            f"{path} is in use by another node: stop that one, or set another state_file"
        ) from None
    return file


class StateStore:
    """A file that the user names is always kept. The default one is for a live camera alone.

    Only the holder of the lock writes. A second node is refused a named file. With the default
    file it starts from the stored state, learns in memory, and takes over once the lock is free.
    """

    def __init__(
        self,
        calibrator: OnlineCalibrator,
        chosen: Path | None,
        camera_name: str,
        mounting: MountingEstimator | None = None,
    ) -> None:
        self._mounting = mounting or MountingEstimator()
        self._calibrator, self._chosen = calibrator, chosen is not None
        fresh, released = calibrator.fresh_state, RELEASED.get(calibrator.shipped, [])
        self._identities = [(fresh.model_hash, fresh.calibration_hash), *released]
        self._paths = [chosen or _default_path(camera_name, *each) for each in self._identities]
        self.path = self._paths[0]
        self._saved = self._read()
        self._lock: FileIO | None = None
        self._replaying = True
        try:
            self._switch(replaying=not self._chosen)
        except InUseError as error:
            raise InputError(str(error)) from None
        except OSError:
            pass  # a read-only folder must not stop the node, and `save` reports it

    @property
    def keeping(self) -> bool:
        return self._lock is not None

    def follow(self, live: bool) -> None:
        """Switch to the kept state for a live camera, and to the calibration for a replay."""
        with suppress(OSError):  # `save` reports it
            self._switch(replaying=not (live or self._chosen))

    def save(self) -> None:
        """Raises OSError if something was learnt that cannot be stored."""
        if self._replaying or self._state() == self._saved:
            return
        self._claim()
        state = self._state()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        state.save(self.path)
        self._saved = state

    def reset(self) -> None:
        with suppress(OSError):
            self._claim()  # first, since taking over would undo the reset
        self._restart(self._calibrator.fresh_state)
        self.save()

    def _state(self) -> OnlineState:
        mounting = dict(self._mounting.estimate)
        return self._calibrator.thresholds.state.model_copy(update={"mounting": mounting})

    def _restart(self, state: OnlineState) -> None:
        self._calibrator.restart(state)
        self._mounting.restart(state.mounting)

    def _switch(self, replaying: bool) -> None:
        if replaying != self._replaying:
            with suppress(OSError):
                self.save()
            self._release()
            with suppress(InputError):
                self._saved = self._read()
            self._replaying = replaying
            self._restart(self._calibrator.fresh_state if replaying else self._saved)
        self._claim()

    def _claim(self) -> None:
        """Take the lock, and go on from whatever its last holder saved."""
        if self._lock or self._replaying:
            return
        self._lock = lock(self.path)
        try:
            stored = self._read()
        except (InputError, OSError) as error:
            self._release()
            raise OSError(str(error)) from None
        if stored != self._saved:
            self._saved = stored
            self._restart(stored)

    def _release(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None

    def _read(self) -> OnlineState:
        fresh = self._calibrator.fresh_state
        state = next((OnlineState.load(path) for path in self._paths if path.exists()), fresh)
        if (state.model_hash, state.calibration_hash) not in self._identities:
            raise InputError(
                f"{self.path} belongs to another model or calibration: move it away, "
                "or set another state_file"
            )
        return state.model_copy(update=fresh.model_dump(include={"model_hash", "calibration_hash"}))


def _default_path(camera_name: str, model_hash: str, calibration_hash: str) -> Path:
    key = hashlib.sha256(f"{camera_name} {model_hash} {calibration_hash}".encode())
    return user_state_path("risk_tube_ros") / f"online-{key.hexdigest()[:16]}.json"
