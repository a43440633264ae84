"""A fast compiler, assembler and checking emulator for AMD GPUs.

Every function may be called from any thread, and lets other threads run while it works.
"""

from . import _native
from ._build import Argument, Kernel, assemble, compile, disassemble, inspect, library_path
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
from ._run import Local, Report, run

__version__: str = _native.VERSION

__all__ = [
    "Argument",
    "ArgumentError",
    "CompileWarning",
    "Diagnostic",
    "Error",
    "FallbackWarning",
    "Fault",
    "HazardWarning",
    "InternalError",
    "Kernel",
    "Local",
    "Report",
    "UnsupportedError",
    "assemble",
    "compile",
    "disassemble",
    "inspect",
    "library_path",
    "run",
]
