"""BenchMARL's own algorithms on the batched env. `make test-benchmarl` runs these."""

import pytest

pytestmark = pytest.mark.slow
pytest.importorskip("benchmarl")

import torch  # noqa: E402
from benchmarl.algorithms import QmixConfig  # noqa: E402
from benchmarl.experiment import Callback, Experiment, ExperimentConfig  # noqa: E402
from benchmarl.models import GruConfig, MlpConfig  # noqa: E402
from torchrl.envs import check_env_specs  # noqa: E402

from castle_agents.adapters.benchmarl import GROUP, CastleTask, LogWinRate  # noqa: E402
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


@pytest.mark.parametrize("game", ["open", "private"])
def test_the_env_meets_its_specs(game):
    env = CastleTask(game, max_steps=3, strict=True).get_env_fun(4, False, 0, "cpu")()
    check_env_specs(env)
    played = env.rollout(7, break_when_any_done=False)
    assert played["next", "truncated"][:, [2, 5]].all()
    assert (played["state"][:, 3] != played["next", "state"][:, 2]).any()  # the end is shown, and then a new game
    assert (played[GROUP, "observation"][:, 1] == played["next", GROUP, "observation"][:, 0]).all()


@pytest.mark.parametrize(("algorithm", "reward"), [("mappo", "win"), ("qmix", "win"), ("mappo", "regret")])
def test_an_algorithm_keeps_to_the_masks_and_learns_from_the_last_reward(algorithm, reward, tmp_path):
    (pack := tmp_path / "doors.yaml").write_text(DOORS)
    task = CastleTask("private", pack=str(pack), signals=0, strict=True, max_steps=5, reward=reward)
    run = experiment(algorithm, task, 8 * 2048, tmp_path)
    run.run()
    (log,) = tmp_path.rglob("collection_info_win_rate.csv")
    first, *_, last = (float(line.split(",")[1]) for line in log.read_text().splitlines())
    assert first < 0.7 < 0.9 < last
    returns = next(tmp_path.rglob("collection_reward_episode_reward_mean.csv")).read_text().splitlines()
    assert float(returns[0].split(",")[1]) == pytest.approx(first - (reward == "regret"), abs=0.02)


class Watcher(Callback):
    def on_setup(self):
        self.batches, self.evaluations = [], []

    def on_batch_collected(self, batch):
        self.batches.append(batch.clone())

    def on_evaluation_end(self, rollouts):
        self.evaluations.append(list(rollouts))

    def __reduce__(self):  # BenchMARL pickles its callbacks, and pytest's modules cannot be imported by name
        return Callback, ()


def watched_qmix(task, model, **settings):
    """A batch of warm-up in each 256 frames. Gives what was played, and the run's folder."""
    config, watcher = ExperimentConfig.get_from_yaml(), Watcher()
    config.off_policy_n_envs_per_worker, config.evaluation_episodes = 8, 8
    config.off_policy_collected_frames_per_batch = config.evaluation_interval = 256
    config.off_policy_init_random_frames, config.off_policy_n_optimizer_steps = 256, 1
    config.off_policy_train_batch_size, config.off_policy_memory_size = 64, 1024
    config.loggers, config.render, config.checkpoint_at_end = ["csv"], False, True
    vars(config).update(settings)
    algorithm, callbacks = QmixConfig.get_from_yaml(), [watcher, LogWinRate()]
    run = Experiment(task, algorithm, model.get_from_yaml(), seed=0, config=config, callbacks=callbacks)
    run.run()
    return watcher, run.folder_name


@pytest.mark.parametrize("model", [MlpConfig, GruConfig])
def test_warm_up_is_legal_and_evaluation_and_each_resumption_get_games_of_their_own(model, tmp_path):
    task = CastleTask("private", max_steps=20, strict=True)
    watcher, folder = watched_qmix(task, model, max_n_frames=256, save_folder=str(tmp_path))
    openings = [watcher.batches[0]["state"][:, 0], torch.stack([each["state"][0] for each in watcher.evaluations[0]])]
    for frames in (256, 512):
        path = folder / "checkpoints" / f"checkpoint_{frames}.pt"
        if frames == 256:  # as the first releases wrote it
            saved = torch.load(path, weights_only=False)
            saved["collector"]["env_state_dict"].clear()
            torch.save(saved, path)
        (batch,) = watched_qmix(task, model, max_n_frames=frames + 256, restore_file=str(path))[0].batches
        openings.append(batch["state"][:, 0])
        assert torch.equal(batch["state"][:, 0, :300], batch["next", "state"][:, 0, :300])  # signals change no table
    assert len(torch.stack(openings).unique(dim=0)) == 4


def test_an_evaluation_logs_the_win_rate_of_its_first_games(tmp_path):
    (pack := tmp_path / "doors.yaml").write_text(DOORS.replace("{who: you, amount: 9}", "{who: you, amount: 1}"))
    task = CastleTask("open", pack=str(pack), max_steps=9)
    watched_qmix(task, MlpConfig, max_n_frames=256, save_folder=str(tmp_path))
    logged = {name: next(tmp_path.rglob(f"eval_win_rate{name}.csv")).read_text() for name in ("", "_low")}
    assert {name: float(line.split(",")[1]) for name, line in logged.items()} == pytest.approx(
        {"": 1, "_low": 0.6756}, abs=1e-3
    )
