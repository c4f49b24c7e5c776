"""What a model's reply is taken to mean."""

import json

import pytest

from castle_env import IllegalActionError, dark_castle_private_v0, dark_castle_v1
from castle_env.text import parse_answer

LEGAL = ["pass", "rest", "turn_card"]


@pytest.mark.parametrize(
    "reply",
    [
        "turn_card",
        "**Turn card.**",
        "turn\\_card",
        "I will not pass or rest.\n<answer>turn_card</answer>\nThere is no need to rest.",
        "<ANSWER>\nturn_card\n</ANSWER>",
        "You want <answer>name</answer>, so: <answer>turn_card</answer>",
        "```\nturn_card\n```",
        '```json\n{"action": "turn_card", "why": "do not pass"}\n```',
        "$$\n\\boxed{\\text{turn\\_card}}\n$$",
        "<think>Is it <answer>pass</answer>? No.</think>turn_card",
        "Should I pass?\n</think>\n\nturn_card",
        "**Answer: turn_card**\n\nWe win sooner if nobody takes a rest.",
        "**Final answer:**\n`turn_card`",
        "To pass would be slow.\nturn_card",
    ],
)
def test_a_name_is_found_in_its_usual_markup(reply):
    assert parse_answer(reply, LEGAL) == "turn_card"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("pass\n\nAt full health there is no need to rest.", "in the form <answer>name</answer>"),
        ("Do not rest, fight!", "does not name one of pass, rest, turn_card"),
        ("<answer>do not rest</answer>", "does not name"),
        ("Answer: anything but\nrest", "does not name"),
        ("I could:\n- pass\n- rest", "does not name"),
        ("rest?", "does not name"),
        ("<think>Perhaps\nrest", "does not name"),
        ("", "does not name"),
        ("pass\nrest", "gives several answers"),
        ("<answer>pass</answer> or <answer>rest</answer>", "gives several answers"),
        ("<answer>ward</answer>", "names ward, which is not one of pass, rest, turn_card"),
    ],
)
def test_no_action_is_picked_out_of_prose_and_the_error_says_what_was_wrong(reply, cause):
    with pytest.raises(IllegalActionError, match=cause):
        parse_answer(reply, LEGAL)


@pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0])
def test_a_prompt_that_has_been_through_json_allows_just_its_own_actions(game):
    env = game.text_env(history=True, strict=True)
    prompt, _ = env.reset(seed=0)
    while prompt.actions:
        for text in json.loads(json.dumps([prompt.with_remark("Again. "), prompt.messages[1]["content"]])):
            assert text.endswith("<answer>name</answer>.")
            assert [parse_answer(name, text) for name in prompt.actions] == list(prompt.actions)
            with pytest.raises(IllegalActionError, match=f"not one of {', '.join(prompt.actions)}$"):
                parse_answer(next(name for name in game.ACTIONS if name not in prompt.actions), text)
        prompt, *_ = env.step(f"<answer>{[*prompt.actions][-1]}</answer>")
    with pytest.raises(IllegalActionError, match="not asked"):
        parse_answer("pass", str(prompt))
