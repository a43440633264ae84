"""Runs the `sh` and `python` blocks of each page in order, and the examples of `--help`, in a copy of `examples/`."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import BUILD, COMMAND, ROOT, Shell

PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if re.search("```(sh|python)", page.read_text())
]

# Commands that build or test the project take minutes, and a script of .ci runs each of them.
RUN_BY_CI = {
    "cargo test": "run",
    ".ci/clients": "run",
    "cargo install --locked --path crates/wavesmith": "install",
    "pip install": "install",
    "cargo build --release -p libwavesmith": "install",
}


def runnable(line: str) -> str:
    for start, script in RUN_BY_CI.items():
        if re.sub(r"^WAVESMITH_\w+=\w+ ", "", line).startswith(start):
            assert start in (ROOT / ".ci" / script).read_text()
            return ""
    return line.replace("cargo run --release -p wavesmith --", "wavesmith")


@pytest.fixture
def checkout(shell: Shell, tmp_path: Path) -> Shell:
    """The parts of a checkout that the docs name, after a release build, with a stand-in for a GPU's runtime."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for folder in ["target", "lib", "bin"]:
        (tmp_path / folder).mkdir()
    for link, real in [("target/release", BUILD), ("bin/wavesmith", COMMAND), ("crates", ROOT / "crates")]:
        (tmp_path / link).symlink_to(real)
    shell("cc", "-shared", "-fPIC", Path(__file__).with_name("stand_in_hip.c"), "-o", "lib/libamdhip64.so")
    path = os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    settings = {"ROCM_PATH": tmp_path, "WAVESMITH": COMMAND, "PROCESSOR": "gfx1100", "HOME": tmp_path}
    return lambda *arguments: shell(*arguments, PATH=path, DEV="NULL:HIP:gfx1100", PARALLEL="0", **settings)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_of_a_page_works(checkout: Shell, tmp_path: Path, page: Path) -> None:
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "python":
            # Triton reads a kernel's source from its file.
            (tmp_path / "block.py").write_text(block)
            checkout(sys.executable, "block.py")
        else:
            checkout("bash", "-exo", "pipefail", "-c", "\n".join(map(runnable, block.splitlines())))


def test_each_subcommand_has_examples_that_work(checkout: Shell) -> None:
    examples = (ROOT / "crates/wavesmith/src/cli/examples.txt").read_text()
    commands = re.findall(r"^  ([a-z-]+) ", checkout("wavesmith", "--help").split("Options:")[0], re.MULTILINE)
    assert len(commands) > 10
    for command in set(commands) - {"help"}:
        shown = checkout("wavesmith", command, "--help").split("Examples:\n")[1].splitlines()
        assert shown and all(line.strip() in examples for line in shown)
    checkout("bash", "-exo", "pipefail", "-c", examples + "source wavesmith.bash; complete -p wavesmith")
