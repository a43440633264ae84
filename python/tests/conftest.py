"""The tests use the installed package, and the command and library of one cargo build."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WAVESMITH_BUILD", ROOT / "target" / "ci")).resolve()
COMMAND = BUILD / "wavesmith"
LIBRARY = BUILD / "libwavesmith.so"

Shell = Callable[..., str]


@pytest.fixture
def shell(tmp_path: Path) -> Shell:
    """Runs a program in a folder of the test's own, checks its exit status, and gives all that it printed."""

    def run(*arguments: str | Path, status: int = 0, **environment: str | Path) -> str:
        caches = {"TRITON_CACHE_DIR": tmp_path / "triton", "CACHEDB": tmp_path / "tinygrad.db"}
        variables = os.environ | {name: str(value) for name, value in (caches | environment).items()}
        done = subprocess.run(
            arguments,
            check=False,
            cwd=tmp_path,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    return run
