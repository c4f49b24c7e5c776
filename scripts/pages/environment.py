"""Rewrite the tables in docs/environment.md from the code that declares the actions and the observation."""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np

from castle_env.engine.actions import ACTION_COUNT, MEANINGS
from castle_env.envs.aec import DarkCastleEnv
from castle_env.envs.vector import DarkCastleVectorEnv
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions.v0 import layout
from scripts.pages.parts import DOCS, rewrite, table

PAGE = DOCS / "environment.md"
GAMES = 10_000
GROUPS = {"seat": layout.SEAT, "item": layout.ITEM, "outlook": layout.OUTLOOK}


def _width(field: layout.Field) -> int:
    return max(field.repeats, 1) * (sum(map(_width, field.parts)) or len(field.labels) or 1)


def _field_rows(fields: Sequence[layout.Field]) -> Iterator[Sequence[object]]:
    first = 0
    for field in fields:
        last = first + _width(field) - 1
        meaning, scale = field.meaning, [f"{field.most:g}", f"{field.unit:g}"]
        if field.parts:
            group = next(name for name, parts in GROUPS.items() if parts[0].name == field.parts[0].name)
            meaning, scale = f"{meaning} {field.repeats or 1} x [{group}](#{group}).", ["", ""]
        elif field.labels:
            meaning += f" One number each: {', '.join(field.labels)}."
        yield first if first == last else f"{first}-{last}", f"`{field.name}`", meaning, *scale
        first = last + 1


def declared_tables() -> dict[str, str]:
    head = ("Index", "Field", "Meaning", "Most", "Unit")
    overview = [
        ("Import", "`from castle_env import dark_castle_v0`"),
        ("Agents", f"`player_0` to `player_{MAX_PLAYERS - 1}`"),
        ("Parallel API", "Yes, native"),
        ("Action space", f"`Discrete({ACTION_COUNT})`, masked"),
        ("Observation", f"`float32`, shape `({layout.OBSERVATION_SIZE},)`, from 0 to {layout.HIGHS.max():g}"),
        ("State", f"`float32`, shape `{DarkCastleEnv().state_space.shape}`"),
    ]
    actions = ((number, f"`{name}`", meaning) for number, (name, meaning) in enumerate(MEANINGS.items()))
    return {
        "overview": table(("Property", "Value"), overview),
        "actions": table(("Action", "Name", "Meaning"), actions),
        **{name: table(head, _field_rows(fields)) for name, fields in {"observation": layout.FIELDS, **GROUPS}.items()},
    }


def mean_decisions(policy_name: str, players: int) -> str:
    import castle_agents

    policy = castle_agents.load(policy_name)
    envs = DarkCastleVectorEnv(GAMES, num_players=players, autoreset_mode="Disabled", strict=True)
    observations, info = envs.reset(seed=0)
    while (running := ~envs.batch.finished).any():
        actions = np.zeros(GAMES, np.int64)
        actions[running] = policy.act(observations[running], info["action_mask"][running])
        observations, *_, info = envs.step(actions, running)
    steps = envs.batch.episodes["steps"]
    return f"{steps.mean():.1f} ± {1.96 * steps.std() / GAMES**0.5:.1f}"


def measured_table() -> str:
    sizes = range(1, MAX_PLAYERS + 1)
    rows = ((f"`{name}`", *(mean_decisions(name, size) for size in sizes)) for name in ("random", "heuristic"))
    return table(("Policy", *(f"Party of {size}" for size in sizes)), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", action="store_true", help="also measure the mean number of decisions in a game")
    tables = declared_tables() | ({"decisions": measured_table()} if parser.parse_args().measure else {})
    rewrite(PAGE, tables)


if __name__ == "__main__":
    main()
