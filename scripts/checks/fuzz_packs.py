"""Fuzzes the pack loader. Each mutated file must load or raise CastleError, and each pack that loads must play."""

from __future__ import annotations

import argparse
import copy
import json
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import Any, get_args

import gymnasium
import numpy as np
import yaml

from castle_env.documents import parse_document
from castle_env.errors import CastleError
from castle_env.packs.loading import BUNDLED, dump_pack, load_pack, pack_from_data
from castle_env.packs.schema import Effect, Face, Fighters, Need, Pack, Trait

GAMES = 100
REFERENCE = Path(__file__).resolve().parents[2] / "tests" / "reference"
NUMBERS = (-1, 0, 1, 1, 2, 2, 3, 4, 5, 8, 9, 10, 16, 32, 33, 99, 100, 127, 128, 200, 256, 384, 512, 2**31, 2**64)
TOKENS = (
    *get_args(Effect),
    *get_args(Need),
    *get_args(Fighters),
    *map(str, NUMBERS),
    *re.split(" ", "null ~ No 1e9999 0,5 .nan 1.5 &a *a <<: !!set !x --- ? | > ' \" [ ] { } , : - # \t \n \x00 é %"),
)
ENCODINGS = ("utf-8",) * 8 + ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")


def mutate_bytes(text: str, rng: random.Random) -> bytes:
    content = bytearray(text.encode(rng.choice(ENCODINGS), "replace"))
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        content[at : at + rng.choice((0, 1, 1, 20, 5000))] = rng.choice((b"", rng.randbytes(1), content[other:][:40]))
    return bytes(content)


def mutate_tokens(text: str, rng: random.Random) -> bytes:
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice((rng.choice(TOKENS), rng.choice(tokens), tokens[at].upper(), tokens[at] * 2, ""))
    return "".join(tokens).encode(rng.choice(ENCODINGS), "replace")


def mutate_structure(text: str, rng: random.Random) -> bytes:
    """Mostly swaps in parts of the right kind, so that many results load and reach the engine."""
    data = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    if rng.random() < 0.3:
        data["items"] = [_random_item(rng, number) for number in range(rng.randint(1, 10))]
    if rng.random() < 0.2:
        data["characters"] = [{"name": "Stranger", "die": rng.choices(get_args(Face), k=6)}]
    for _ in range(rng.randint(1, 3)):
        slots = _slots(data)
        step_lists = [slot for slot in slots if slot[1] in ("steps", "success", "failure", "shortfall")]
        if step_lists and rng.random() < 0.6:
            parent, key = rng.choice(step_lists)
            parent[key] = _random_steps(rng, level=1, inside="" if key == "steps" else "test")
        elif slots:
            parent, key = rng.choice(slots)
            if isinstance(parent[key], int):
                parent[key] = rng.choice(NUMBERS)
            elif rng.random() < 0.4:
                del parent[key]
            else:
                other, other_key = rng.choice(slots)
                parent[key] = rng.choice((copy.deepcopy(other[other_key]), rng.choice(TOKENS), None, [], {}))
    return json.dumps(data).encode()


def _slots(data: Any) -> list[tuple[Any, Any]]:
    keys = list(data) if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    return [slot for key in keys for slot in [(data, key), *_slots(data[key])]]


def _random_item(rng: random.Random, number: int) -> dict[str, Any]:
    effect = rng.choice(get_args(Effect))
    item = {"name": f"Item {number}", "effect": effect, "hands": rng.randint(1, 2), "copies": rng.choice((1, 3, 38))}
    if effect in ("strike", "second_chance"):
        item["trait"] = rng.choice(get_args(Trait))
    if effect in ("heal", "armour", "mend"):
        item["amount"] = rng.choice((1, 2, 99))
    return item


def _random_steps(rng: random.Random, level: int, inside: str) -> list[Any]:
    count = rng.choice((0, 1, 1, 2, 3, 16 if level == 1 else 1))
    return [_random_step(rng, level, inside) for _ in range(count)]


def _random_step(rng: random.Random, level: int, inside: str) -> dict[str, Any]:
    nesting = ("test", "choice", *("tally",) * ("tally" not in inside)) if level < 4 else ()
    kind = rng.choice(("fight", "damage", "heal", "draw", "discard", *nesting))
    allowed = {"roller": "test" in inside, "bystanders": "tally" in inside, "champion": kind == "fight"}
    who = rng.choice([each for each in get_args(Fighters) if allowed.get(each, True)])
    amount = rng.choice((1, 1, 1, 2, 3, 99))
    if kind == "draw":
        return {kind: rng.randint(1, 4)}
    if kind == "choice":
        pays = [False, *rng.choices((True, False), k=rng.randint(0, 3))]
        rng.shuffle(pays)
        return {kind: [{"label": "Go", "pay": pay, "steps": _random_steps(rng, level + 1, inside)} for pay in pays]}
    step: dict[str, Any] = {"who": who}
    if kind == "fight":
        per_player = rng.choice((0, 1, 1, 7))
        dice = rng.choices(get_args(Trait), k=rng.choice((1, 2, 3, 32 - 4 * per_player)))
        step |= {"dice": dice, "per_player": per_player, "attack": amount, "loot": rng.randint(0, 4)}
        step |= {"rest": rng.random() < 0.7, "shields": rng.random() < 0.7}
        step |= {"target": rng.choice(("all", "weakest")), "revive": rng.choice((None, None, *get_args(Trait)))}
    elif kind == "test":
        step |= {"need": rng.choices(get_args(Need), k=rng.randint(1, 4)), "attempts": rng.choice((1, 2, 9))}
        step |= {outcome: _random_steps(rng, level + 1, f"{inside} test") for outcome in ("success", "failure")}
    elif kind == "tally":
        step |= {
            "need": rng.choice(get_args(Trait)),
            "count": rng.choice((1, 2, 4)),
            "per_player": rng.choice((0, 1, 7)),
        }
        step |= {key: _random_steps(rng, level + 1, f"{inside} tally") for key in ("shortfall", "success", "failure")}
        step["attempts"] = rng.choice((1, 2, 9))
    elif kind == "discard":
        step |= {"random": rng.random() < 0.5, "penalty": rng.choice((None, amount))}
    else:
        step["amount"] = amount
    return {kind: step}


def play(pack: Pack, seed: int) -> Counter[str]:
    """Plays random legal moves until each of the envs has finished a game."""
    envs = gymnasium.make_vec("castle_env:DarkCastle-v0", GAMES, pack=pack, num_players=[1, 2, 3, 4], strict=True)
    rng, playing, tally = np.random.default_rng(seed), np.ones(GAMES, bool), Counter[str]()
    observations, info = envs.reset(seed=seed)
    while playing.any():
        assert envs.observation_space.contains(observations), "an observation left its space"
        masks = info["action_mask"].astype(bool)
        assert masks.any(axis=1).all(), "a mask is empty"
        observations, _, terminated, truncated, info = envs.step(np.where(masks, rng.random(masks.shape), -1).argmax(1))
        tally.update(
            {"games ended": int((terminated & playing).sum()), "games truncated": int((truncated & playing).sum())}
        )
        playing &= ~(terminated | truncated)
    assert envs.observation_space.contains(observations), "a last observation left its space"
    envs.close()
    return tally


def try_file(path: Path, seed: int, played: set[int]) -> Counter[str]:
    try:
        pack = load_pack(path)
    except CastleError as error:
        assert str(error).startswith(str(path)), "the message does not name the file"
        return Counter(["inputs refused"])
    identity = hash(pack.model_dump_json())
    if identity in played:
        return Counter(["inputs equal to a pack already played"])
    played.add(identity)
    assert parse_document(dump_pack(pack), Pack, "dump") == pack, "the dump loads as another pack"
    assert pack_from_data(pack.model_dump(mode="json"), "data") == pack, "the data loads as another pack"
    return Counter(["packs played"]) + play(pack, seed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    samples = [path for path in sorted([*REFERENCE.glob("*.yaml"), *BUNDLED.glob("*.yaml")]) if path.stem != "answers"]
    texts = [path.read_text(encoding="utf-8") for path in samples]
    play(load_pack(samples[0]), 0)  # compiles the engine before the clock starts
    rng, tally, played = random.Random(arguments.seed), Counter(inputs=0, faults=0), set[int]()
    folder, deadline = Path(tempfile.mkdtemp(prefix="fuzz-packs-")), time.monotonic() + 60 * arguments.minutes
    while time.monotonic() < deadline:
        tally["inputs"] += 1
        path, seed = folder / f"{tally['inputs']}.yaml", rng.randrange(2**31)
        path.write_bytes(rng.choice((mutate_bytes, mutate_tokens, mutate_structure))(rng.choice(texts), rng))
        try:
            tally.update(try_file(path, seed, played))
            path.unlink()
        except Exception:
            tally["faults"] += 1
            print(f"fault on {path}, games' seed {seed}:\n{traceback.format_exc()}", file=sys.stderr)
    print("\n".join(f"{name}: {count:,}" for name, count in tally.items()))
    if not tally["faults"]:
        folder.rmdir()
    return 1 if tally["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
