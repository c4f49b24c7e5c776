"""Every name, argument and flag that the released manuals or examples use."""

import inspect
import pkgutil
import shlex

import gymnasium
import pettingzoo
import pytest
import typer

import castle_agents
from castle_agents.commands.app import app
from castle_env import dark_castle_private_v0, dark_castle_v0
from castle_env.recording import record

GAME = "num_players characters pack reward render_mode strict health chapters flat max_steps"
# Each name, with the arguments that it takes.
NAMES = {
    "castle_env:CastleError": "",
    "castle_env:IllegalActionError": "",
    "castle_env.errors:CastleError": "",
    "castle_env.dark_castle_v0:env": GAME,
    "castle_env.dark_castle_v0:raw_env": GAME,
    "castle_env.dark_castle_v0:parallel_env": GAME,
    "castle_env.dark_castle_v0:ACTIONS": "",
    "castle_env.dark_castle_v0:ENV_NAME": "",
    "castle_env.dark_castle_v0:decode": "observation",
    "castle_env.packs.loading:load_pack": "source",
    "castle_env.packs.loading:pack_from_data": "data where",
    "castle_env.packs.loading:dump_pack": "pack",
    "castle_env.packs.loading:bundled_packs": "",
    "castle_env.packs.loading:find_characters": "pack names",
    "castle_env.packs.loading:Pack.cast": "",
    "castle_env.recording:record": "env folder policy keep rows",
    "castle_env.recording:load_recording": "path",
    "castle_env.recording:DivergenceError": "",
    "castle_env.recording:Recording.save": "path overwrite",
    "castle_env.recording:Recording.restore": "step kind render_mode",
    "castle_agents:load": "spec env seed",
    "castle_agents:solve": "pack characters health chapters memory progress",
    "castle_agents:TooLargeError": "",
    "castle_agents.cli:main": "arguments",
    "castle_agents.benchmark.evaluate:Rate.episodes": "",
    "castle_agents.benchmark.evaluate:win_rate": "policy pack num_players characters health chapters episodes seed",
}
# What dceb474 added. A name that stands above too has more arguments here.
SECOND_NAMES = {
    **{
        f"castle_env.{game}:{name}": arguments
        for game in ("dark_castle_v0", "dark_castle_private_v0")
        for name, arguments in {
            **dict.fromkeys(["env", "raw_env", "parallel_env"], f"{GAME} signals version"),
            **dict.fromkeys(["ACTIONS", "ENV_NAME", "OBSERVATION_NAMES"], ""),
            "vector_env": "num_envs num_threads render_mode strict version",
            "decode": "observation",
        }.items()
    },
    "castle_env.games:Position": "",
    "castle_env.games:Positions.stack": "",
    "castle_env.openspiel:load_game": "pack players characters health chapters",
    "castle_env.recording:Recording": "",
    "castle_agents:load": "spec env seed trust",
    "castle_agents:train": "config out overrides resume callbacks trust",
    "castle_agents:evaluate": "policies pack players characters health chapters episodes seed baseline judge regret "
    "memory cross_play env signals trust",
    "castle_agents:action_values": "env budget",
    "castle_agents:WithTeammates": "env teammates seat draw trust",
    "castle_agents.adapters.epymarl:CastleEnv": "env episode_limit seed common_reward reward_scalarisation key "
    "map_name",
}
COMMANDS = [
    "train quick --out d --set a=1 --set b=2 --seeds 0,1 --resume",
    "benchmark a b --pack p --players 2,3 --characters A,B --episodes 9 --seed 1 --health 5 --chapters 2 --baseline a",
    "benchmark a --cross-play --regret --memory 1GiB --details --json --csv --markdown --out d --record d",
    "solve p --characters A,B --health 5 --chapters 2 --memory 1GiB --skills --json",
    "check p",
    "balance p --players 2 --characters A,B --games 1000 --seed 1 --all --json --csv --out d",
    "play human a --policy a --players 3 --characters A,B --pack p --health 5 --chapters 2 --seed 1 --hints a",
    "play --record f",
    "replay f --html h --gif g --fps 2.5 --step 3 --print --memory 1GiB --force",
    "train d --resume --trust a:b",
    "sweep quick --grid a=1,2 --grid b=3 --seeds 0,1 --out d --set a=1 --episodes 9 --trust a:b --resume",
    "benchmark a --no-regret --env private --signals 0 --judge expert --keep 1 --only-worse --trust a:b",
    "play --env private --signals 0 --judge none --trust a:b",
    "replay f --summary --judge expert",
]


@pytest.mark.parametrize(("name", "arguments"), [*NAMES.items(), *SECOND_NAMES.items()])
def test_a_name_is_there_with_its_arguments(name, arguments):
    found = pkgutil.resolve_name(name)
    assert found is not None
    if arguments := arguments.split():
        assert [each for each in inspect.signature(found).parameters if each in arguments] == arguments


@pytest.mark.parametrize("line", COMMANDS)
def test_a_commands_flags_parse(line):
    name, *words = shlex.split(line)
    assert typer.main.get_command(app).commands[name].make_context(name, words).params


def test_the_version_flag_parses(command):
    assert command("--version")[1].startswith("castle ")


def missing_among(members):
    return [name for owner, names in members for name in names.split() if not hasattr(owner, name)]


def test_objects_have_their_members():
    game = "castle_env:DarkCastle-v0"
    vector = gymnasium.make_vec(game, 2, autoreset_mode="SameStep", num_threads=1, flat=True)
    members = [
        (dark_castle_v0.env(), "clone state state_space render observe"),
        (dark_castle_v0.parallel_env(), "clone state state_space render"),
        (gymnasium.make(game).unwrapped, "clone action_masks render"),
        (vector, "action_masks episodes set_difficulty render"),
        (record(gymnasium.make(game)), "note recording saved clone action_masks"),
        (castle_agents.load("pretrained"), "act explain"),
        (castle_agents.solve("guardroom"), "win_probability states win_probability_at_random action_values"),
    ]
    assert missing_among(members) == []


def test_the_second_releases_objects_have_their_members():
    env, game = dark_castle_private_v0.env(pack="guardroom"), "castle_env:DarkCastle-v0"
    env.reset(seed=0)
    options = {"mask_in_observation": True, "version": dark_castle_private_v0.ENV_NAME}
    vector = gymnasium.make_vec(game, 2, max_episode_steps=9, **options)
    vector.reset(seed=0)
    results = castle_agents.evaluate(["random"], pack="guardroom", episodes=2, regret=False)
    members = [
        (env, "clone state state_space render observe position"),
        (dark_castle_private_v0.parallel_env(), "clone state state_space render position"),
        (gymnasium.make(game, **options).unwrapped, "position"),
        (vector, "positions"),
        (dark_castle_private_v0.vector_env(2), "state single_state_space episodes positions set_difficulty"),
        (env.position(), "is_over won is_chance seat legal_actions chance_outcomes child observation"),
        (vector.positions(), "is_over won is_chance seats masks outcome_counts children expand observations"),
        (vector.positions().expand(), "children parents moves probabilities"),
        (results, "report games recording save record"),
        (castle_agents.WithTeammates(env, ["heuristic"]), "action_masks"),
        (castle_agents.load("pretrained", env=dark_castle_private_v0.env()), "act reset"),
    ]
    assert missing_among(members) == []


@pytest.mark.parametrize("game", ["dark_castle-v0", "dark_castle_private-v0"])
def test_a_game_is_in_pettingzoos_registry(game):
    assert pettingzoo.make("aec", f"castle_env/{game}").unwrapped.metadata["name"] == game.replace("-", "_")


@pytest.mark.parametrize("spec", ["random", "heuristic", "search", "search:200", "optimal", "pretrained"])
def test_a_built_in_policy_loads(spec):
    assert callable(castle_agents.load(spec, env=dark_castle_v0.env(pack="guardroom"), seed=1).act)


@pytest.mark.parametrize("spec", ["heuristic:2413", "expert", "expert:16"])
def test_a_built_in_policy_of_the_second_release_loads(spec):
    assert callable(castle_agents.load(spec, env=dark_castle_private_v0.env(), seed=1).act)
