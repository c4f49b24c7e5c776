"""The same as `castle train`."""

import sys

from castle_agents.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
