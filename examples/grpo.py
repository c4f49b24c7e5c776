"""Trains a language model with TRL's GRPO, on the judge's price for each answer. Run: python examples/grpo.py

Needs the extra `grpo`. It writes the prompts and their costs as a dataset, and benchmarks the model before and after.
The defaults suit one CPU core. With a GPU, raise --games, --steps and --episodes, and add --rules.
"""

import sys
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch
import typer
from datasets import Dataset
from language_model import SMALL_MODEL, LanguageModel
from trl import GRPOConfig, GRPOTrainer

import castle_agents
from castle_env import CastleError, IllegalActionError, dark_castle_private_v0, dark_castle_v1
from castle_env.text import Prompt, parse_answer

GAMES = {"open": dark_castle_v1, "private": dark_castle_private_v0}
TRAINING_SEED = 1  # the benchmark plays seed 0
LEAST_STAKE = 1e-6  # a prompt whose answers all cost the same, as every signal's do, teaches nothing
UNUSABLE_REWARD = -1.0


class Student(LanguageModel):
    """Reads the same words in the benchmark as in training. The rules are most of a prompt, so they are optional."""

    def __init__(self, model: str, reads_rules: bool, device: str) -> None:
        super().__init__(model, device=device)
        self.reads_rules = reads_rules
        if not self.tokenizer.chat_template:
            raise CastleError(f"{model}: has no chat template, and this example trains on chats")

    def messages_of(self, prompt: Prompt) -> list[dict[str, str]]:
        meanings = "".join(f"\n{name}: {words}" for name, words in prompt.actions.items())
        question = f"{prompt.table}{meanings}\n\nReply with one word: {' or '.join(prompt.actions)}."
        content = f"{prompt.rules}\n\n{question}" if self.reads_rules else question
        return [{"role": "user", "content": content}]


def priced_prompts(env: str, pack: str, games: int) -> dict[Prompt, list[float]]:
    """Each distinct prompt of games that are played at random, with the cost of each of its actions."""
    if env not in GAMES:
        raise CastleError(f"--env must be open or private, not {env!r}")
    game = castle_agents.WithRegret(GAMES[env].text_env(pack=pack))
    random = np.random.default_rng(TRAINING_SEED)
    seen = defaultdict(list)
    for episode in range(games):
        prompt, info = game.reset(seed=TRAINING_SEED, options={"episode": episode})
        while names := list(prompt.actions):
            seen[prompt].append([info["action_costs"][prompt.number_of(name)] for name in names])
            prompt, *_, info = game.step(str(random.choice(names)))
    # A private prompt stands for many positions, which its reader cannot tell apart.
    means = {prompt: np.mean(costs, axis=0) for prompt, costs in seen.items()}
    return {prompt: costs.tolist() for prompt, costs in means.items() if np.ptp(costs) > LEAST_STAKE}


def regret_reward(completions: list, actions: list[list[str]], costs: list[list[float]], **_: object) -> list[float]:
    """Minus the win probability that each reply gives up. TRL passes the dataset's columns by name."""
    rewards = []
    for (reply,), names, prices in zip(completions, actions, costs, strict=True):
        try:
            rewards.append(-prices[names.index(parse_answer(reply["content"], names))])
        except IllegalActionError:
            rewards.append(UNUSABLE_REWARD)
    return rewards


def tokens_in_no_name(student: Student, dataset: Dataset) -> list[int]:
    """Replies are sampled without these, so that they differ in their action and not in their form.

    A tiny model that is punished for its form soon repeats its likeliest name, and equal replies teach GRPO nothing.
    """
    names = set().union(*dataset["actions"])
    needed = {token for name in names for token in student.tokenizer.encode(name, add_special_tokens=False)}
    return sorted(set(range(len(student.tokenizer))) - needed - {student.tokenizer.eos_token_id})


def train(student: Student, dataset: Dataset, steps: int, learning_rate: float, out: Path) -> None:
    """Each step samples four replies to each of two prompts. The model and the log of its rewards go in `out`."""
    settings = GRPOConfig(
        output_dir=str(out),
        max_steps=steps,
        learning_rate=learning_rate,
        num_generations=4,
        per_device_train_batch_size=8,
        max_completion_length=6,
        generation_kwargs={"suppress_tokens": tokens_in_no_name(student, dataset)},
        chat_template_kwargs={"enable_thinking": False},
        use_cpu=student.model.device.type == "cpu",
        bf16=student.model.dtype == torch.bfloat16,
        activation_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(student.model, regret_reward, settings, dataset, processing_class=student.tokenizer)
    with redirect_stdout(sys.stderr):
        trainer.train()
    trainer.save_model()
    trainer.save_state()


def main(
    model: str = SMALL_MODEL,
    pack: str = "guardroom",
    env: str = "open",
    games: int = typer.Option(200, min=1),
    steps: int = typer.Option(10, min=1),
    learning_rate: float = typer.Option(1e-6, min=0),
    episodes: int = typer.Option(50, min=1),
    rules: bool = False,
    device: str = "cpu",
    out: Path = Path("runs/grpo"),
) -> None:
    """Train for so many steps on the decisions of so many games, and benchmark on other episodes."""
    try:
        if out.exists():
            raise CastleError(f"{out}: exists already; give another --out")
        if not (priced := priced_prompts(env, pack, games)):
            raise CastleError(
                f"{pack}: no answer in {games} games cost more than another, so there is nothing to learn"
            )
        student = Student(model, rules, device)
        rows = [
            {"prompt": student.messages_of(prompt), "actions": list(prompt.actions), "costs": costs}
            for prompt, costs in priced.items()
        ]
        dataset = Dataset.from_list(rows)
        out.mkdir(parents=True)
        dataset.to_json(out / "prompts.jsonl")
        train(student, dataset, steps, learning_rate, out / "model")
        # In one benchmark, the difference between the two is paired, castle by castle.
        policies = {"before": Student(model, rules, device), "after": Student(str(out / "model"), rules, device)}
        policies |= {"random": "random", "heuristic": "heuristic"}
        print(castle_agents.evaluate(policies, pack=pack, env=env, episodes=episodes, baseline="before"))
    except CastleError as error:
        typer.echo(f"error: {error}", err=True)
        raise SystemExit(2) from None


if __name__ == "__main__":
    typer.run(main)
