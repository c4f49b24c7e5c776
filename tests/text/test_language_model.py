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
