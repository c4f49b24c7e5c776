"""Runs its arguments as a command beside a Ray head and a second node, of one CPU each. For a namespace of its own."""

import subprocess
import sys
from pathlib import Path

HEAD, SECOND, PORT = "127.0.0.2", "127.0.0.3", 6379
START = [Path(sys.executable).with_name("ray"), "start", "--block", "--num-cpus=1", "--disable-usage-stats"]
NODES = (
    ["--head", f"--node-ip-address={HEAD}", f"--port={PORT}", "--include-dashboard=false"],
    [f"--address={HEAD}:{PORT}", f"--node-ip-address={SECOND}"],
)

if __name__ == "__main__":
    nodes = []
    try:
        for options in NODES:
            nodes.append(subprocess.Popen([*START, *options], stdout=subprocess.PIPE, encoding="utf-8"))
            if not any("Ray runtime started" in line for line in nodes[-1].stdout):
                sys.exit(f"a node did not start: {options}")
        sys.exit(subprocess.run(sys.argv[1:]).returncode)
    finally:
        for node in reversed(nodes):
            node.terminate()
            node.communicate()
