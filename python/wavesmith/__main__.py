"""The `wavesmith` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would not run until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = sys.argv if __name__ != "__main__" else ["wavesmith", *sys.argv[1:]]
    return _native.command_line(arguments, _native.__file__, [sys.executable, "-m", "wavesmith"])


if __name__ == "__main__":
    sys.exit(main())
