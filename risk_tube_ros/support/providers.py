"""ONNX Runtime's execution providers: which of them work here, and their options."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import onnxruntime
from onnxruntime.datasets import get_example
from platformdirs import user_cache_path

from risk_tube_ros.support.errors import InputError

PROVIDERS = {  # the quickest first
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
WARNING, FATAL = 2, 4  # ONNX Runtime's log levels
LEAST_ENGINE = 64  # nodes; the few that compute boxes at a file's end stay with CUDA, in FP32

_started: set[str] = set()


def has_gpu_driver() -> bool:
    return any(Path("/dev", name).exists() for name in ("nvidiactl", "nvhost-gpu", "dxg"))


def gpu_started() -> bool:
    """Whether this process has used a GPU. Its forked children then cannot."""
    return bool(_started)


@contextmanager
def silenced() -> Iterator[io.StringIO]:
    """For an attempt that may fail: ONNX Runtime would log and print a block of errors."""
    onnxruntime.set_default_logger_severity(FATAL)
    try:
        with redirect_stdout(io.StringIO()) as printed:
            yield printed
    finally:
        onnxruntime.set_default_logger_severity(WARNING)


@cache
def failure(provider: str) -> str:
    """Why a provider cannot be used, or nothing. A GPU build lists TensorRT even without it."""
    if provider == "cpu":
        return ""
    if PROVIDERS[provider] not in onnxruntime.get_available_providers():
        return "this onnxruntime lacks it: uninstall onnxruntime and install '.[gpu]'"
    if not has_gpu_driver():
        return "no NVIDIA driver is loaded"
    _started.add(provider)
    with silenced() as said, suppress(Exception):
        onnxruntime.preload_dlls()
        if provider == "tensorrt":
            with suppress(ImportError):
                import_module("tensorrt_libs")  # loads the libraries of TensorRT's wheel
        probe = onnxruntime.InferenceSession(get_example("sigmoid.onnx"), None, chain(provider))
        if probe.get_providers()[0] == PROVIDERS[provider]:
            return ""
    cause = next((line for line in said.getvalue().splitlines() if line[:1].isalpha()), "")
    return f"install the libraries that this onnxruntime-gpu needs ({cause or 'none loads'})"


def resolved(provider: str) -> str:
    """`auto` gives the quickest that works. A provider that is named works, or is refused."""
    if provider == "auto":
        return next(each for each in PROVIDERS if not failure(each))
    if why := failure(provider):
        raise InputError(f"provider {provider} cannot be used: {why}, or set provider to cpu")
    return provider


def chain(provider: str, **options: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The provider and those that take the nodes which it lacks, with the options of each."""
    names = list(PROVIDERS)[list(PROVIDERS).index(provider) :]
    # cuDNN's default search for an algorithm stalls the first input of each size.
    options["cuda"] = {"cudnn_conv_algo_search": "HEURISTIC"} | options.get("cuda", {})
    return [(PROVIDERS[name], options.get(name, {})) for name in names]


def tensorrt_options(model_hash: str, half: bool) -> dict[str, Any]:
    """TensorRT's cache goes by a file's name, and its FP16 mode applies to every node. So each
    model gets its own cache, and only what a file holds between casts to FP16 and back is halved.
    """
    engines = user_cache_path("risk_tube_ros") / "tensorrt" / model_hash
    engines.mkdir(parents=True, exist_ok=True)
    cached = {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(engines)}
    halved = {
        "trt_fp16_enable": True,
        "trt_layer_norm_fp32_fallback": True,
        "trt_op_types_to_exclude": "Cast",
        "trt_min_subgraph_size": LEAST_ENGINE,
    }
    return cached | halved if half else cached
