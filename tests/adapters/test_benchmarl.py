"""BenchMARL's own algorithms on the batched env. `make test-benchmarl` runs these."""

import pytest

pytestmark = pytest.mark.slow
pytest.importorskip("benchmarl")

from torchrl.envs import check_env_specs  # noqa: E402

from castle_agents.adapters.benchmarl import GROUP, CastleTask  # noqa: E402
from examples.benchmarl_run import experiment  # noqa: E402

# The only way out is for someone to pick the second option.
DOORS = """
format: 1
name: Doors
castle: {chapters: 0, health: 3}
bosses:
  - name: Two doors
    steps:
      - choice:
          - {label: Left, steps: [{damage: {who: you, amount: 9}}]}
          - {label: Right, steps: [{heal: {who: you, amount: 1}}]}
"""


@pytest.mark.filterwarnings("ignore:.*cannot take action")
@pytest.mark.parametrize("game", ["open", "private"])
def test_the_env_meets_its_specs(game):
    env = CastleTask(game, max_steps=3).get_env_fun(4, False, 0, "cpu")()
    check_env_specs(env)
    played = env.rollout(7, break_when_any_done=False)
    assert played["next", "truncated"][:, [2, 5]].all()
    assert (played["state"][:, 3] != played["next", "state"][:, 2]).any()  # the end is shown, and then a new game
    assert (played[GROUP, "observation"][:, 1] == played["next", GROUP, "observation"][:, 0]).all()


@pytest.mark.parametrize("algorithm", ["mappo", "qmix"])
def test_an_algorithm_keeps_to_the_masks_and_learns_from_the_last_reward(algorithm, tmp_path):
    (pack := tmp_path / "doors.yaml").write_text(DOORS)
    task = CastleTask("private", pack=str(pack), signals=0, strict=True, max_steps=5, reward="win")
    run = experiment(algorithm, task, 8 * 2048, tmp_path)
    run.run()
    (log,) = tmp_path.rglob("collection_info_win_rate.csv")
    first, *_, last = (float(line.split(",")[1]) for line in log.read_text().splitlines())
    assert first < 0.7 < 0.9 < last
