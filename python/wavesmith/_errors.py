"""What is raised, and what it carries."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from . import _native


@dataclass(frozen=True)
class Diagnostic:
    """One message, with its place if it has one. `str()` gives it with its source line and notes."""

    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    _text: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self._text or f"error: {self.message}"


class Error(Exception):
    """The input, the target or an argument is wrong."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class UnsupportedError(Error):
    """The input or the processor needs something that wavesmith lacks. Another compiler may succeed."""


class ArgumentError(Error, TypeError):
    """A kernel's argument has another type than its parameter."""


class Fault(Error):
    """A kernel broke a rule on the emulator, or failed an assertion."""


class InternalError(Error):
    """A fault of wavesmith's own. Later calls are not affected."""


class CompileWarning(UserWarning):
    """Something doubtful in an input that still compiled."""


class FallbackWarning(UserWarning):
    """wavesmith does not support a kernel, so Triton's or tinygrad's own compiler builds it."""


class HazardWarning(UserWarning):
    """A kernel broke a rule that is a `Fault` only in a strict run."""


def warn_of_fallback(client: str, refusal: UnsupportedError) -> None:
    reason = refusal.diagnostics[0].message
    warnings.warn(
        f"{client}'s own compiler builds a kernel that wavesmith cannot: {reason}", FallbackWarning, stacklevel=2
    )


@contextmanager
def translated() -> Iterator[None]:
    """Raises a failure of the extension module as one of the classes above."""
    try:
        yield
    except _native.Failure as failure:
        kind, diagnostics = failure.args
        classes = {
            "fault": Fault,
            "internal": InternalError,
            "unsupported": UnsupportedError,
            "argument": ArgumentError,
        }
        raise classes.get(kind, Error)([Diagnostic(*parts) for parts in diagnostics]) from None
