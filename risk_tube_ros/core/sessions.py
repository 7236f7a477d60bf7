"""ONNX Runtime sessions, on the provider that was asked for."""

import os
from pathlib import Path
from typing import Any

import onnxruntime
from platformdirs import user_cache_path

from risk_tube_ros.core.errors import InputError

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
    options.intra_op_num_threads = threads or len(os.sched_getaffinity(0))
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


def _options(provider: str) -> dict[str, Any]:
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
