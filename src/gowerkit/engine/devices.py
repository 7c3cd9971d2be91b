"""Where the kernels run."""

from typing import Any, Literal, get_args

import numpy as np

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
    from importlib.metadata import version

    try:
        from numba import cuda
    except (ImportError, AttributeError):  # the latter from a numba-cuda too old for this NumPy
        cuda = None
    if cuda and cuda.config.ENABLE_CUDASIM:
        return None
    if getattr(cuda, "implementation", None) != "NVIDIA":
        return "an NVIDIA GPU and the extra 'cuda', as in: pip install '.[cuda]'"
    # It uses np.row_stack, and would fail only once it compiles.
    if _release(np.__version__) >= (2, 5) and _release(version("numba-cuda")) < (0, 31):
        return (
            f"an older NumPy, as numba-cuda {version('numba-cuda')} fails on {np.__version__} "
            "(pip install 'numpy<2.5')"
        )
    return None if cuda.is_available() else "an NVIDIA GPU and its driver, and none was found"


def _release(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")[:2]))
