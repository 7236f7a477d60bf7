"""ONNX Runtime sessions, on the provider that was asked for."""

from pathlib import Path
from typing import Any

import onnxruntime
from platformdirs import user_cache_path

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.processes import cores

PROVIDERS = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
ERRORS_ONLY = 3


def open_session(
    path: Path, provider: str = "cpu", threads: int = 1
) -> onnxruntime.InferenceSession:
    """Load a model. A named provider is used or refused; `auto` takes the fastest that loads."""
    if not path.is_file():
        raise InputError(f"there is no model file {path}: check the path")
    available = onnxruntime.get_available_providers()
    names = list(PROVIDERS)
    wanted = [PROVIDERS[n] for n in names[0 if provider == "auto" else names.index(provider) :]]
    if provider != "auto" and wanted[0] not in available:
        raise InputError(
            f"provider {provider} is not in this onnxruntime, which has {', '.join(available)}: "
            "uninstall onnxruntime and install onnxruntime-gpu, or set provider to cpu"
        )
    usable = [name for name in wanted if name in available]
    if PROVIDERS["cuda"] in usable:
        onnxruntime.preload_dlls()

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or cores()
    options.log_severity_level = ERRORS_ONLY
    # Idle threads that keep spinning would take a core from the other node.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        session = onnxruntime.InferenceSession(
            path, options, [(name, _options(name)) for name in usable]
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{path} is not a usable ONNX file: export it again ({error})") from None
    if provider != "auto" and session.get_providers()[0] != wanted[0]:
        raise InputError(
            f"provider {provider} could not be loaded: install the CUDA, cuDNN and TensorRT "
            "versions that this onnxruntime-gpu needs, or set provider to cpu"
        )
    return session


class BoundSession:
    """Runs a detector by I/O binding. Only its first output is copied back from a GPU; a feature
    map stays there unless it is asked for."""

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session, self._binding = session, session.io_binding()
        self._input = session.get_inputs()[0].name
        device = "cpu" if session.get_providers()[0] == PROVIDERS["cpu"] else "cuda"
        first, *others = session.get_outputs()
        self._outputs = {first.name: "cpu"} | {each.name: device for each in others}

    def run(self, tensor: Array) -> Array:
        self._binding.bind_cpu_input(self._input, tensor)
        for name, device in self._outputs.items():  # anew, since their shapes follow the input's
            self._binding.bind_output(name, device)
        self._session.run_with_iobinding(self._binding)
        return self._binding.get_outputs()[0].numpy()

    def feature_map(self) -> Array | None:
        """The last run's first further output of [1, channels, rows, columns], without the 1."""
        maps = (each for each in self._binding.get_outputs()[1:] if len(each.shape()) == 4)
        return next((each.numpy()[0] for each in maps), None)


def _options(provider: str) -> dict[str, Any]:
    if provider == PROVIDERS["cuda"]:  # the default search stalls the first image of each size
        return {"cudnn_conv_algo_search": "HEURISTIC"}
    if provider != PROVIDERS["tensorrt"]:
        return {}
    engines = user_cache_path("risk_tube_ros", ensure_exists=True) / "tensorrt"
    return {
        "trt_fp16_enable": True,
        "trt_engine_cache_enable": True,
        "trt_engine_cache_path": str(engines),
        "trt_timing_cache_enable": True,
    }


def has_gpu_driver() -> bool:
    return any(Path("/dev", name).exists() for name in ("nvidiactl", "nvhost-gpu", "dxg"))


def gpu_present() -> bool:
    return has_gpu_driver() and PROVIDERS["cuda"] in onnxruntime.get_available_providers()
