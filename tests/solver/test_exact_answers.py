"""The solver, and so the engine's rules and masks, against values worked out apart from them."""

from pathlib import Path

import pytest
import yaml

from castle_agents import solve

REFERENCE = Path(__file__).parents[1] / "reference"
INTRICATE = Path(__file__).parent / "packs"


def answers(folder):
    for answer in yaml.safe_load((folder / "answers.yaml").read_text(encoding="utf-8"))["exact"]:
        name = f"{answer['pack']}-{len(answer['characters'])}"
        case = folder / f"{answer['pack']}.yaml", answer["characters"], answer["win_probability"]
        yield pytest.param(*case, id=name)


@pytest.mark.parametrize(("pack", "characters", "expected"), [*answers(REFERENCE), *answers(INTRICATE)])
def test_the_optimum_is_the_known_one(pack, characters, expected):
    assert solve(pack, characters).win_probability == pytest.approx(expected, abs=1e-8)
