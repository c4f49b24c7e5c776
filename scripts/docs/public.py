"""The list of what is public, page by page. A name that has been released stays on it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

VERSIONS = ("dark_castle_v1", "dark_castle_v0", "dark_castle_private_v0")


class Entry(NamedTuple):
    """One public function, class or constant.

    Attributes:
        title: What the reference calls it.
        source: Where it is defined. That path is not public unless it is among `imports`.
        imports: The paths that users may import it by. It has none if users only get one from a call.
        members: Its public methods and attributes. `name=other` is a method that is defined under another name.
        called_with: For one that another library makes, the arguments that come before its own.
        instance: What its methods' headings call it, where that is not the title.
    """

    title: str
    source: str
    imports: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    called_with: str = ""
    instance: str = ""


class Page(NamedTuple):
    """One file of the reference. `covers` is its line in the index."""

    title: str
    covers: str
    introduction: str
    entries: tuple[Entry, ...]


def _imported(path: str, members: str = "", *also: str) -> Entry:
    return Entry(path.rpartition(".")[2], path, (path, *also), tuple(members.split()))


def _handed_out(source: str, members: str, title: str = "") -> Entry:
    return Entry(title or source.rpartition(".")[2], source, (), tuple(members.split()))


def _in_each_version(names: str, source: str = "", members: str = "") -> Entry:
    title = names.split()[0]
    imports = tuple(f"castle_env.{version}.{name}" for name in names.split() for version in VERSIONS)
    return Entry(title, source or imports[0], imports, tuple(members.split()))


def _registered(title: str, instance: str, source: str, members: str) -> Entry:
    return Entry(title, source, (), tuple(members.split()), '"castle_env:DarkCastle-v1"', instance)


_ONE_GAME = "state render render_for prompt position clone close pool"
_MANY_GAMES = "set_difficulty positions episodes render pool"

PAGES = {
    "envs.md": Page(
        "Environments",
        "The envs in every form, the names of actions and observations, and the errors",
        "Each env version is a module of `castle_env`, and they all have the same contents. `dark_castle_v1` is the "
        "open game, `dark_castle_v0` is its older observation, and `dark_castle_private_v0` is the private game. "
        "Each form of env also has all that PettingZoo's or Gymnasium's interface defines. "
        "[The environment](../environment.md) shows them in use.\n\n"
        "The Gymnasium ids are `castle_env:DarkCastle-v1` and `castle_env:DarkCastle-v0`. PettingZoo's "
        "registry has `castle_env/dark_castle-v1`, `castle_env/dark_castle-v0` and "
        "`castle_env/dark_castle_private-v0`. In each module, `raw_env` is another name for `env`.",
        (
            _in_each_version("env raw_env", "castle_env.envs.aec.DarkCastleEnv", f"reset last step {_ONE_GAME}"),
            _in_each_version(
                "parallel_env", "castle_env.envs.parallel.DarkCastleParallelEnv", f"reset step {_ONE_GAME}"
            ),
            _in_each_version(
                "vector_env",
                "castle_env.envs.multi_agent.DarkCastleMultiAgentEnv",
                f"single_state_space reset step state prompts {_MANY_GAMES}",
            ),
            _registered(
                "gymnasium.make",
                "gym_env",
                "castle_env.envs.team.DarkCastleTeamEnv",
                "action_masks render prompt position clone close pool",
            ),
            _registered(
                "gymnasium.make_vec",
                "gym_envs",
                "castle_env.envs.vector.DarkCastleVectorEnv",
                f"reset step action_masks prompts {_MANY_GAMES}",
            ),
            _in_each_version("decode", "castle_env.versions.layout.Layout.decode"),
            _in_each_version("ACTIONS"),
            _in_each_version("OBSERVATION_NAMES"),
            _in_each_version("ENV_NAME"),
            _imported("castle_env.CastleError", "", "castle_env.errors.CastleError"),
            _imported("castle_env.IllegalActionError"),
        ),
    ),
    "text.md": Page(
        "The game in words",
        "Prompts and the text env, for language models",
        "[Language models](../language-models.md) shows these in use. Each env version has a `text_env`.",
        (
            _in_each_version("text_env", "castle_env.envs.text.text_env"),
            _imported("castle_env.text.TextEnv", "reset step clone"),
            _imported(
                "castle_env.text.Prompt", "rules history table actions seat game row messages number_of without_cards"
            ),
            _imported("castle_env.text.parse_answer"),
        ),
    ),
    "agents.md": Page(
        "Policies, training and benchmarks",
        "Loading, training and benchmarking a policy; the judges; wrappers; weights",
        "These do from Python what [the commands](../commands.md) do from a shell. "
        "[The tutorial](../tutorial.ipynb) uses the main ones.",
        (
            _imported("castle_agents.load"),
            _handed_out("castle_agents.policies.loaded.LoadedPolicy", "act reset explain=_explain for_seat=_for_seat"),
            _imported("castle_agents.train"),
            _handed_out("castle_agents.runs.trained_run.TrainedRun", "folder best"),
            _imported("castle_agents.evaluate"),
            _handed_out(
                "castle_agents.benchmark.results.Results", "report games decisions recording save record latex"
            ),
            _imported("castle_agents.benchmark.evaluate.win_rate"),
            _imported("castle_agents.benchmark.evaluate.Rate", "value low high episodes"),
            _imported("castle_agents.load_task"),
            _handed_out(
                "castle_agents.suite.tasks.Task",
                "name version steps seeds curve_steps arguments env parallel_env vector_env",
            ),
            _imported("castle_agents.load_references"),
            _handed_out("castle_agents.suite.references.Reference", "name kind seeds shortfall scores curves runs"),
            _imported("castle_agents.reference_scores"),
            _imported("castle_agents.action_values"),
            _imported("castle_agents.solve"),
            _handed_out(
                "castle_agents.planning.solver.solution.Solution",
                "win_probability states characters action_values win_probability_at_random",
            ),
            _imported("castle_agents.TooLargeError"),
            _imported("castle_agents.prove"),
            _handed_out(
                "castle_agents.benchmark.proof.Proof",
                "team pack signals optimum win_probability ci_low ci_high states why_estimated regret is_optimal",
            ),
            _imported("castle_agents.WithRegret", "judge"),
            _imported("castle_agents.WithTeammates", "action_masks prompt"),
            _imported("castle_agents.read_weights"),
            _handed_out("castle_agents.networks.stored_weights.StoredWeights", "arrays env save"),
            _imported("castle_agents.cli.main"),
        ),
    ),
    "algorithms.md": Page(
        "Algorithms and losses",
        "What an algorithm or a loss of your own is given, and what it must give back",
        "[Your own algorithm](../own-algorithm.md) shows these in use.",
        (
            _imported("castle_agents.Trainer", "update weights state"),
            _imported("castle_agents.Update", "steps games wins next_episode figures"),
            _imported("castle_agents.TrainerState", "arrays details"),
            _imported(
                "castle_agents.TrainingSetup",
                "seed steps steps_done device generator saved reset_arguments "
                "make_games make_env make_multi_agent_env make_network state_of restore",
            ),
            _handed_out(
                "castle_agents.algorithms.games.training_games.TrainingGames",
                "num_envs observations masks seats starts step states report",
            ),
            _handed_out(
                "castle_agents.algorithms.games.groups.Step",
                "rewards progress dones won truncated final_observations final_states",
            ),
            _handed_out(
                "castle_agents.networks.torch_network.TorchNetwork",
                "masked_logits forward values export refuse_divergence",
            ),
            _handed_out("castle_agents.networks.torch_network.Outputs", "logits features last_hidden memory"),
            _handed_out(
                "castle_agents.algorithms.common.extra_losses.LossSetup",
                "feature_size observation_names state_names actions",
            ),
            _handed_out(
                "castle_agents.algorithms.common.extra_losses.LossBatch",
                "features logits observations masks actions advantages returns rewards states next_observations dones",
            ),
        ),
    ),
    "positions.md": Page(
        "Positions",
        "Whole games without their luck, for a planner to search",
        "An env's `position()` gives a `Position`, and a vector env's `positions()` gives `Positions`. "
        "[Your own policy](../own-policy.md#positions) shows them in use.",
        (
            _imported(
                "castle_env.games.Position",
                "is_over won is_chance seat card decision legal_actions chance_outcomes child observation",
            ),
            _imported(
                "castle_env.games.Positions",
                "is_over won is_chance seats cards decisions outcome_counts stack masks children expand observations "
                "pack_numbers by_pack",
            ),
            _handed_out("castle_env.games.positions.Expansion", "children parents moves probabilities"),
        ),
    ),
    "recording.md": Page(
        "Recordings",
        "Recording games, and going back to any step of one",
        "[Debugging](../debugging.md) shows these in use.",
        (
            _imported("castle_env.recording.record"),
            _handed_out("castle_env.recording.wrappers._OneGameWrapper", "saved note recording clone", "RecordedEnv"),
            _imported("castle_env.recording.load_recording"),
            _imported("castle_env.recording.Recording", "env policy party outcome game steps play save restore"),
            _imported("castle_env.recording.DivergenceError"),
        ),
    ),
    "packs.md": Page(
        "Packs",
        "Reading, checking and writing packs of cards",
        "[Your own cards](../packs.md) describes the file.",
        (
            _imported("castle_env.packs.loading.load_pack"),
            _imported("castle_env.packs.pools.load_pool"),
            _imported("castle_env.packs.pools.Pool", "packs names"),
            _imported("castle_env.packs.loading.pack_from_data"),
            _imported("castle_env.packs.loading.dump_pack"),
            _imported("castle_env.packs.loading.bundled_packs"),
            _imported("castle_env.packs.loading.find_characters"),
            _imported("castle_env.packs.loading.Pack", "cast"),
        ),
    ),
    "adapters.md": Page(
        "Adapters",
        "The game in the forms of JaxMARL, OpenSpiel, BenchMARL and EPyMARL",
        "[Other libraries](../trainers.md) shows these in use.",
        (
            _imported("castle_env.jax.make"),
            _handed_out(
                "castle_env.jax.DarkCastleJaxEnv",
                "reset step step_env get_avail_actions get_obs get_world_state reseed observation_space action_space",
                "JaxEnv",
            ),
            _imported("castle_env.openspiel.load_game"),
            _imported("castle_agents.adapters.benchmarl.CastleTask"),
            _imported("castle_agents.adapters.benchmarl.LogWinRate"),
            _imported("castle_agents.adapters.epymarl.CastleEnv"),
        ),
    ),
}


def entries() -> Iterator[Entry]:
    """Those of every page."""
    return (entry for page in PAGES.values() for entry in page.entries)
