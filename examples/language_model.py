"""Benchmarks a language model from Hugging Face, which picks the legal action whose name it finds likeliest.

Needs the extra `language`. Run: python examples/language_model.py --model HuggingFaceTB/SmolLM2-135M-Instruct
"""

import copy
from typing import Self

import torch
import typer
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

import castle_agents
from castle_env import CastleError
from castle_env.text import Prompt

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class LanguageModel:
    """A causal model, by its name on Hugging Face or by its folder. It never samples, so every answer is legal."""

    def __init__(self, model: str = SMALL_MODEL, history: bool = False, device: str = "cpu") -> None:
        self.wants_history = history
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(model)
            dtype = torch.float32 if device == "cpu" else "auto"  # most processors are slow at half precision
            self.model = AutoModelForCausalLM.from_pretrained(model, dtype=dtype, use_safetensors=True).to(device)
        except (OSError, ValueError) as error:
            raise CastleError(f"{model}: cannot be loaded as a causal language model: {error}") from None
        # Only attention can go back to an earlier token. A model with any other layer reads each prompt whole.
        layers = {type(layer) for layer in DynamicCache(config=self.model.config).layers}
        has_heads = hasattr(self.model.config.get_text_config(), "num_attention_heads")
        can_go_back = has_heads and layers <= {DynamicLayer, DynamicSlidingWindowLayer}
        self.cache = DynamicCache() if can_go_back else None
        self.cached_tokens: list[int] = []
        self.answers: dict[str, str] = {}  # a small task asks the same few questions again and again

    def for_seat(self, seat: int) -> Self:
        """All seats share one model. An answer depends on its prompt alone, so no secret passes between them."""
        return copy.copy(self)

    def act_on_text(self, prompts: list[Prompt]) -> list[str]:
        # In sorted order, each prompt shares as long a beginning as it can with the one before.
        for prompt in sorted(set(prompts) - self.answers.keys()):
            scores = self.log_likelihoods(prompt)
            self.answers[prompt] = max(scores, key=scores.__getitem__)
        return [self.answers[prompt] for prompt in prompts]

    def log_likelihoods(self, prompt: Prompt) -> dict[str, float]:
        """For each legal action, the log of the probability that the model's reply begins with its name."""
        context = self.tokens_of(prompt)
        names = {name: self.tokenizer.encode(name, add_special_tokens=False) for name in prompt.actions}
        return {name: self.log_likelihood(context, tokens) for name, tokens in names.items()}

    def messages_of(self, prompt: Prompt) -> list[dict[str, str]]:
        """The chat. It asks for a bare name, since that is what is scored."""
        system, user = prompt.messages
        return [system, user | {"content": user["content"].replace(", as <answer>name</answer>", "")}]

    def tokens_of(self, prompt: Prompt) -> list[int]:
        """All that comes before the answer. A thinking model's thoughts are left empty."""
        messages = self.messages_of(prompt)
        whole = "\n\n".join(message["content"] for message in messages)
        if not self.tokenizer.chat_template:
            return self.tokenizer.encode(f"{whole}\n")
        options = {"add_generation_prompt": True, "enable_thinking": False, "tokenize": False}
        try:
            text = self.tokenizer.apply_chat_template(messages, **options)
        except TemplateError:  # it has no system role
            text = self.tokenizer.apply_chat_template([{"role": "user", "content": whole}], **options)
        if text.rstrip().endswith("<think>"):  # it always thinks
            text += "</think>\n\n"
        return self.tokenizer.encode(text, add_special_tokens=False)

    @torch.inference_mode()
    def log_likelihood(self, context: list[int], reply: list[int]) -> float:
        """Runs the model only on what differs from its last input, so the rules are read once."""
        tokens = context + reply[:-1]
        if len(tokens) > (most := getattr(self.model.config, "max_position_embeddings", len(tokens))):
            raise CastleError(f"this prompt has {len(tokens)} tokens, and the model reads at most {most}")
        kept = 0
        while kept < min(len(self.cached_tokens), len(context) - 1) and tokens[kept] == self.cached_tokens[kept]:
            kept += 1
        if stale := len(self.cached_tokens) - kept:
            self.cache.crop(-stale)
        new = torch.tensor([tokens[kept:]], device=self.model.device)
        if self.cache is None:
            output = self.model(new, use_cache=False, logits_to_keep=len(reply))
        else:
            output = self.model(new, cache=self.cache, use_cache=True, logits_to_keep=len(reply))
            self.cached_tokens[:] = tokens  # in place, since the seats share the cache
        logits = output.logits[0, -len(reply) :]
        return logits.float().log_softmax(-1)[range(len(reply)), reply].sum().item()


def main(
    model: str = SMALL_MODEL,
    pack: str = "guardroom",
    env: str = "open",
    episodes: int = 200,
    history: bool = False,
    device: str = "cpu",
) -> None:
    """Play the model, `random` and `heuristic` on the same castles."""
    try:
        policies = {model: LanguageModel(model, history, device), "random": "random", "heuristic": "heuristic"}
        print(castle_agents.evaluate(policies, pack=pack, env=env, episodes=episodes))
    except CastleError as error:
        typer.echo(f"error: {error}", err=True)
        raise SystemExit(2) from None


if __name__ == "__main__":
    typer.run(main)
