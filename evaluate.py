"""The same as `kkota evaluate`."""

import sys

from kkota.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
