"""Where the kernels run."""

from typing import Any, Literal, get_args

from ..errors import GowerError, Option, listing

Device = Literal["cpu", "cuda"]


def on_gpu(device: Any) -> bool:
    """Whether the device is the GPU. One that cannot be used is refused."""
    if not (isinstance(device, str) and device in get_args(Device)):
        raise GowerError(
            Option("device"), f" must be one of {listing(get_args(Device))}, not {device!r}."
        )
    if device == "cuda" and (lacking := _lacking()):
        raise GowerError(
            Option("device", "cuda"), f" needs {lacking}. Leave it out to run on the processor."
        )
    return device == "cuda"


def _lacking() -> str | None:
    try:
        from numba import cuda
    except ImportError:
        cuda = None
    if cuda and cuda.config.ENABLE_CUDASIM:
        return None
    if getattr(cuda, "implementation", None) != "NVIDIA":
        return "an NVIDIA GPU and the extra 'cuda', as in: pip install '.[cuda]'"
    return None if cuda.is_available() else "an NVIDIA GPU and its driver, and none was found"
