"""The example, with a real model from Hugging Face."""

import pytest

import castle_agents
from castle_env import CastleError, dark_castle_v1

pytestmark = pytest.mark.slow


def test_a_real_model_is_scored_by_likelihood_and_reads_the_rules_once():
    import torch

    from examples.language_model import LanguageModel

    reader, read = LanguageModel(), []
    reader.model.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].shape[1]))
    results = castle_agents.evaluate([reader], pack="guardroom", episodes=1, regret=False)
    assert len(results.games["LanguageModel"]) == 1
    assert sorted(read)[-1] > 500 > 200 > sorted(read)[-2]

    # The cache changes nothing: the scores are those of one plain pass over the whole text.
    env = dark_castle_v1.env(pack="guardroom")
    env.reset(seed=0)
    prompt = env.prompt(history=True)
    scores = reader.log_likelihoods(prompt)
    context, name = reader.tokens_of(prompt), reader.tokenizer.encode("turn_card", add_special_tokens=False)
    with torch.inference_mode():
        labels = torch.tensor([[-100] * len(context) + name])
        loss = reader.model(torch.tensor([context + name]), labels=labels).loss
    assert len(name) > 1 and scores["turn_card"] == pytest.approx(-loss.item() * len(name), abs=1e-3)
    assert reader.act_on_text([prompt]) == [max(scores, key=scores.get)]

    reader.model.config.max_position_embeddings = 100
    with pytest.raises(CastleError, match="the model reads at most 100"):
        reader.log_likelihoods(prompt)


def test_a_folder_with_no_model_is_refused(tmp_path):
    from examples.language_model import LanguageModel

    with pytest.raises(CastleError, match="cannot be loaded as a causal language model"):
        LanguageModel(str(tmp_path))


TURNS = "{% for each in messages %}[{{ each.role }}]{{ each.content[-99:] }}{% endfor %}[model]"
SIZES = {"vocab_size": 256, "hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.3}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 2, "intermediate_size": 16}


def tiny_reader(folder, kind="llama", template=TURNS, **config):
    """A model with random weights, which reads one byte at a time."""
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    from examples.language_model import LanguageModel

    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    config = transformers.AutoConfig.for_model(kind, **SIZES, **config)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=bytewise, chat_template=template).save_pretrained(folder)
    return LanguageModel(str(folder))


@pytest.mark.parametrize(
    ("kind", "config"),
    [("llama", HEADS), ("lfm2", HEADS | {"layer_types": ["conv", "full_attention"]}), ("mamba", {}), ("rwkv", {})],
)
def test_any_kind_of_layer_gets_the_scores_of_one_plain_pass_in_every_seat(tmp_path, kind, config):
    import torch

    reader = tiny_reader(tmp_path, kind, **config)
    seats, env = [reader.for_seat(seat) for seat in range(2)], dark_castle_v1.text_env(pack="guardroom")
    prompt, _ = env.reset(seed=0)
    for step in range(3):
        for name, score in seats[step % 2].log_likelihoods(prompt).items():
            context, reply = reader.tokens_of(prompt), reader.tokenizer.encode(name)
            with torch.inference_mode():
                logits = reader.model(torch.tensor([context + reply[:-1]]), use_cache=False).logits[0, -len(reply) :]
            assert score == pytest.approx(logits.log_softmax(-1)[range(len(reply)), reply].sum().item(), abs=0.01)
        prompt, *_ = env.step([*prompt.actions][-1])


@pytest.mark.parametrize(
    ("template", "ending"),
    [
        ("{% if messages[0].role != 'user' %}{{ raise_exception('No system role') }}{% endif %}" + TURNS, "[model]"),
        (TURNS + "{% if enable_thinking is false %}<think></think>{% endif %}", "[model]<think></think>"),
        (TURNS + "<think>", "[model]<think></think>\n\n"),
    ],
    ids=["no system role", "may think", "always thinks"],
)
def test_a_name_is_scored_where_the_answer_stands(tmp_path, template, ending):
    reader = tiny_reader(tmp_path, template=template, **HEADS)
    prompt, _ = dark_castle_v1.text_env(pack="guardroom").reset(seed=0)
    assert reader.tokenizer.decode(reader.tokens_of(prompt)).endswith(f"name of one action.{ending}")
