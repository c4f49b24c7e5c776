"""The example that trains a language model, with one that knows only four words."""

import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from castle_env import dark_castle_private_v0
from support.playing import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def grpo(monkeypatch):
    pytest.importorskip("trl", reason="needs the `grpo` extra")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.syspath_prepend(ROOT / "examples")
    import grpo

    return grpo


def tiny_model(folder, template="{{ messages[-1].content[-40:] }}"):
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({"other": 0, "<end>": 1, "pass": 2, "rest": 3}, unk_token="other"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>", chat_template=template)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.set_seed(0)
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=4, eos_token_id=1, **sizes)).save_pretrained(
        folder
    )
    return folder


def run(grpo, *words):
    app = typer.Typer()
    app.command()(grpo.main)
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_training_raises_the_reward_and_both_models_are_benchmarked(grpo, tmp_path):
    out = tmp_path / "out"
    sizes = ["--games", 5, "--steps", 30, "--learning-rate", 0.02, "--episodes", 4]
    result = run(grpo, "--model", tiny_model(tmp_path / "tiny"), *sizes, "--out", out)
    assert result.exit_code == 0
    assert "before" in result.stdout and "after" in result.stdout and "grad_norm" not in result.stdout

    log = json.loads((out / "model/trainer_state.json").read_text("utf-8"))["log_history"]
    rewards = [line["reward"] for line in log if "reward" in line]
    assert np.mean(rewards[:3]) < -0.6 and np.mean(rewards[-5:]) > -0.3

    rows = list(map(json.loads, (out / "prompts.jsonl").read_text("utf-8").splitlines()))
    assert [row["costs"] for row in rows] == [
        pytest.approx(costs, abs=1e-9) for costs in grpo.priced_prompts("open", "guardroom", 5).values()
    ]
    assert "pass: Fight\nrest: Rest" in rows[0]["prompt"][-1]["content"]


def test_a_reply_earns_minus_the_cost_of_the_action_that_it_names(grpo):
    replies = ["rest", "<answer>pass</answer>", "Do not rest!", "turn_card"]
    completions = [[{"role": "assistant", "content": reply}] for reply in replies]
    assert grpo.regret_reward(completions, [["pass", "rest"]] * 4, [[0.0, 0.25]] * 4) == [-0.25, 0, -1, -1]


def test_replies_are_sampled_from_the_names_and_the_end_token_alone(grpo, tmp_path):
    student = grpo.Student(str(tiny_model(tmp_path)), reads_rules=False, device="cpu")
    left_out = grpo.tokens_in_no_name(student, grpo.Dataset.from_list([{"actions": ["pass"]}]))
    assert student.tokenizer.convert_ids_to_tokens(left_out) == ["other", "rest"]


def test_signals_are_left_out(grpo):
    first, _ = dark_castle_private_v0.text_env(pack="guardroom").reset(seed=grpo.TRAINING_SEED)
    assert all(name.startswith("signal") for name in first.actions)
    priced = grpo.priced_prompts("private", "guardroom", 5)
    assert {tuple(prompt.actions) for prompt in priced} == {("pass", "rest")}


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--env", "secret"], "open or private"), (["--out", "."], "exists already"), ([], "has no chat template")],
)
def test_a_mistake_is_named_before_anything_is_written(grpo, tmp_path, words, cause):
    model = tiny_model(tmp_path / "tiny", template=None)
    result = run(grpo, "--model", model, "--games", 1, "--out", tmp_path / "out", *words)
    assert (result.exit_code, cause in result.stderr, (tmp_path / "out").exists()) == (2, True, False)
