"""The same as `castle benchmark`."""

import sys

from castle_agents.cli import main

if __name__ == "__main__":
    main(["benchmark", *sys.argv[1:]])
