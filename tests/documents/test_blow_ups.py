"""Files that would take for ever or fill the memory are refused, in a process with a cap on both."""

import os
import subprocess
import sys

import pytest

from castle_env.errors import CastleError
from castle_env.packs.loading import pack_from_data


def laughs(first, template):
    levels = [f"a{level}: &a{level} " + template.format(", ".join([f"*a{level - 1}"] * 9)) for level in range(1, 30)]
    return "\n".join([f"a0: &a0 {first}", *levels])


FILES = {
    "aliases": (laughs("[x]", "[{}]"), "limit of 500,000 values"),
    "merges": (laughs("{x: 1}", "{{<<: [{}]}}"), "limit of 500,000 values"),
    "long text": (f"a: &a {'x' * 500_000}\nb: [{'*a,' * 100_000}]", "limit of 500,000 values"),
    "commas": (f"a: &a {'1,' * 1000}\nb: [{'*a,' * 5000}]", "limit of 500,000 values"),
    "circle": ("a: &a [*a]", "limit of 48 levels"),
    "brackets": ("[" * 1_000_000, "limit of 48 levels"),
    "braces": ("{a: " * 200_000, "limit of 48 levels"),
    "dashes": ("- " * 400_000, "limit of 48 levels"),
    "alias chain": ("- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(5000)), "limit of 48 levels"),
    "size": ("#" * (2**20 + 1), "limit of 1 MB"),
    "digits": ("format: " + "9" * 900_000, "not a number"),
    "dots": ("format: " + "1." * 400_000, "not a number"),
    "spaces": ("format:\n" + " " * 900_000 + "x", "not a number"),
    "unknown keys": (f"items: [{'x,' * 600}]\n" + "".join(f"key{n}: 1\n" for n in range(50_000)), "the first 500"),
}
CAPPED = """
import resource, signal, sys
from castle_agents.experiments.config import load_config
from castle_env.errors import CastleError
from castle_env.packs.loading import load_pack

with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 200 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    for load in (load_pack, load_config):
        signal.setitimer(signal.ITIMER_PROF, 10)  # seconds of CPU time, after which the process is ended
        try:
            print(load(path))
        except CastleError as error:
            print(ascii(str(error)[:1000]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_blow_ups_are_refused_under_a_cap(tmp_path):
    for name, (text, _) in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-c", CAPPED, *(os.fspath(tmp_path / name) for name in FILES)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    causes = [cause for _, cause in FILES.values() for _ in ("pack", "config")]
    for cause, message in zip(causes, result.stdout.splitlines(), strict=True):
        assert cause in message


def test_circular_data_is_refused():
    step = {"test": {"need": "might"}}
    step["test"]["success"] = [step]
    data = {"format": 1, "name": "P", "bosses": [{"name": "B", "steps": [step]}]}
    with pytest.raises(CastleError, match=r"(?s)game\.json.*nested without end"):
        pack_from_data(data, "game.json")
