"""Makes a Python program that uses hiprtc, such as CuPy, compile with wavesmith.

LD_LIBRARY_PATH=$(python -m wavesmith.hiprtc) python program.py
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from ._build import library_path

__all__ = ["directory"]

_NAMES = ["libhiprtc.so", "libhiprtc.so.5", "libhiprtc.so.6", "libhiprtc.so.7"]


def directory() -> Path:
    """A folder in the user's cache, in which this installation of wavesmith has each name of ROCm's hiprtc."""
    library = Path(library_path()).resolve()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "wavesmith" / f"hiprtc-{hashlib.sha256(bytes(library)).hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    for name in _NAMES:
        with suppress(FileExistsError):
            (folder / name).symlink_to(library)
    return folder


if __name__ == "__main__":
    print(directory())
