"""The progress bar, which needs a terminal."""

import os
import pty
import subprocess
import time
from pathlib import Path

from conftest import COMMAND


def test_a_long_batch_shows_a_bar(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "slow.cl")
    (tmp_path / "quick.cl").write_text("kernel void k() {}")
    screen, terminal = pty.openpty()
    command = [str(COMMAND), "compile", "slow.cl", "quick.cl", "--mcpu", "gfx1100", "-j1", "-o", "out/"]
    batch = subprocess.Popen(command, cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    # Opening returns once the batch has begun, and the bar appears after a second.
    with (tmp_path / "slow.cl").open("w") as slow:
        time.sleep(1.1)
        slow.write("kernel void k() {}")
    batch.wait()
    os.write(terminal, b"done")
    assert batch.returncode == 0 and b" files, " in os.read(screen, 4096)
