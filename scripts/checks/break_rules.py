"""Show that the tests bite: break one rule at a time in a temporary copy, and name the test that catches it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
ENGINE = Path("castle_env", "engine")
# Only the tests of single rules. A recorded game notices nearly any change, and so would prove little.
TOPICS = "setup", "steps", "fights", "effects", "trading", "tallies", "enemy_tricks"
TESTS = [f"tests/rules/test_{topic}.py" for topic in TOPICS]
TIME_LIMIT = 900


class Break(NamedTuple):
    wrong_rule: str
    file: str
    right: str
    wrong: str


BREAKS = [
    Break("doubles shield where the card says not", "fight.py", "if pack.steps[game.step].shields:", "if True:"),
    Break("a lone fighter may rest", "fight.py", "count(game.fighters) > 1", "count(game.fighters) > 0"),
    Break("per-player dice count only fighters", "fight.py", "per_player * game.size", "per_player * count(fighters)"),
    Break("the resting are hit", "fight.py", "else attackers(game)", "else game.fighters"),
    Break("healing has no ceiling", "health.py", "min(amount, game.full_health - game.health[seat])", "amount"),
    Break("armour can stop a whole blow", "health.py", "return max(1, ", "return max(0, "),
    Break("two armours add up", "items.py", "max(amount, item.amount)", "amount + item.amount"),
    Break("a two-handed item takes one hand", "trade.py", "+ pack.items[item].hands <=", "+ 1 <="),
    Break("a test has one attempt", "trials.py", "game.attempts = test.attempts", "game.attempts = 1"),
    Break("a paid option is open to the empty-handed", "cards.py", ".pay or holders(game):", ".pay or True:"),
    Break("a tally counts a double once", "tally.py", "* (1 + is_double(face))", "* 1"),
    Break("the weakest are judged among the resting", "fight.py", "among(game, attackers(game))", "among(game, 15)"),
]


def broken_source(change: Break) -> str:
    source = (ROOT / ENGINE / change.file).read_text(encoding="utf-8")
    if source.count(change.right) != 1:
        raise LookupError(f"{change.file} no longer holds {change.right!r} exactly once")
    return source.replace(change.right, change.wrong)


def run_tests(tree: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "pytest", "-q", "-x", "--tb=no", "-p", "no:cacheprovider", *TESTS]
    variables = os.environ | {"COLUMNS": "500", **variables}
    return subprocess.run(command, cwd=tree, env=variables, capture_output=True, text=True, timeout=TIME_LIMIT)


def catcher(change: Break) -> str | None:
    """The first test whose assertion fails. Any other failure, such as one to compile, does not count."""
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        for part in ("castle_env", "scripts", "tests"):
            shutil.copytree(ROOT / part, tree / part, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", tree)
        (tree / ENGINE / change.file).write_text(broken_source(change), encoding="utf-8")
        report = run_tests(tree, NUMBA_CACHE_DIR=str(tree / "cache")).stdout
    failure = re.search(r"^FAILED (.+?) - (assert|AssertionError)", report, re.MULTILINE)
    return failure[1] if failure else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    numbers = range(1, len(BREAKS) + 1)
    parser.add_argument("--only", type=int, nargs="+", choices=numbers, default=numbers, help="which breaks to try")
    chosen = parser.parse_args().only
    if (unbroken := run_tests(ROOT)).returncode:
        sys.exit(f"the tests fail with nothing broken:\n{unbroken.stdout}")
    missed = 0
    for number in chosen:
        test = catcher(BREAKS[number - 1])
        missed += test is None
        print(f"{number:2}. {BREAKS[number - 1].wrong_rule}: {test or 'NOT CAUGHT'}", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
