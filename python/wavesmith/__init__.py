"""A fast compiler, assembler and checking emulator for AMD GPUs.

Every function may be called from any thread, and lets other threads run while it works.
"""

from . import _native
from ._arguments import Image, Local, Pointer, Sampler
from ._build import Argument, Kernel, assemble, compile, disassemble, inspect, library_path
from ._device import Allocation, Device, Module, Report, run
from ._errors import (
    ArgumentError,
    CompileWarning,
    Diagnostic,
    Error,
    FallbackWarning,
    Fault,
    HazardWarning,
    InternalError,
    UnsupportedError,
)

__version__: str = _native.VERSION

__all__ = [
    "Allocation",
    "Argument",
    "ArgumentError",
    "CompileWarning",
    "Device",
    "Diagnostic",
    "Error",
    "FallbackWarning",
    "Fault",
    "HazardWarning",
    "Image",
    "InternalError",
    "Kernel",
    "Local",
    "Module",
    "Pointer",
    "Report",
    "Sampler",
    "UnsupportedError",
    "assemble",
    "compile",
    "disassemble",
    "inspect",
    "library_path",
    "run",
]
