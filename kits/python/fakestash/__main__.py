"""The fakestash command."""

import os
import signal
import subprocess
import sys

from fakestash._launch import BINARY


def main() -> None:
    if os.name == "posix":
        os.execv(BINARY, [BINARY, *sys.argv[1:]])
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows sends Ctrl-C to the binary too
    sys.exit(subprocess.call([BINARY, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
