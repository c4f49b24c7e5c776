"""What the author of a model can count on."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from castle_agents.experiments.config_files import overridden
from castle_env.documents import (
    Integer,
    Model,
    Number,
    Several,
    Untyped,
    check,
    document_from_data,
    dump_document,
    parse_document,
    suggest,
)
from castle_env.documents.syntax import parse_yaml
from castle_env.errors import CastleError


class Settings(Model):
    steps: Integer = 64
    batch: Integer = 32
    title: str = ""
    limit: Number | None = 0.5
    one: Several[Integer] = ()
    other: Several[Integer] = ()
    kwargs: Untyped | None = None

    @check
    def _batch_fits(self):
        if self.batch > self.steps:
            yield "batch", "too big"


def parse(text, *overrides):
    data = parse_yaml(text, "s.yaml")
    for override in overrides:
        data = overridden(data, override, "s.yaml")
    return document_from_data(data, Settings, "s.yaml")


def test_each_broken_field_is_reported_with_its_line():
    with pytest.raises(CastleError) as refusal:
        parse("limit: x\nbatch: 6.5")
    assert str(refusal.value).splitlines() == [
        "s.yaml has 2 problems:",
        "  s.yaml:1: limit: 'x' is not a number",
        "  s.yaml:2: batch: '6.5' is not a whole number",
    ]
    with pytest.raises(CastleError, match=r"^s.yaml:2: batch: too big$"):
        parse("limit: 1\nbatch: 65")


@pytest.mark.parametrize("line", ["steps: many", "stesp: 100"])
def test_a_check_does_not_judge_by_the_default_of_a_broken_field(line):
    with pytest.raises(CastleError) as refusal:
        parse(f"batch: 65\n{line}")
    assert "too big" not in str(refusal.value)


def test_a_mistake_in_a_check_is_not_hidden():
    class Faulty(Model):
        @check
        def _typo(self):
            yield "", self.missing

    with pytest.raises(AttributeError):
        parse_document("", Faulty, "f")


def test_models_built_in_python_meet_the_same_rules():
    assert Settings(**{"Steps": "1e3", "one": 4}) == Settings.model_validate_json('{"steps": 1000, "one": [4]}')
    with pytest.raises(ValidationError, match="too big"):
        Settings(batch=65)
    with pytest.raises(ValidationError, match="frozen"):
        Settings().batch = 1


def test_empty_is_the_default_and_null_is_none():
    assert [parse(f"limit: {text}").limit for text in ("", "null", "~", "None")] == [0.5, None, None, None]


def test_free_form_values_are_typed_and_their_keys_untouched():
    kwargs = parse("kwargs: {Max-Steps: 3, rate: 3e-4, word: '3', on: yes, none: , deep: {A b: [1, x]}}").kwargs
    assert kwargs == {"Max-Steps": 3, "rate": 3e-4, "word": "3", "on": True, "none": None, "deep": {"A b": [1, "x"]}}
    assert type(kwargs["Max-Steps"]) is int


def test_set_leaves_an_alias_of_its_target_alone():
    result = parse("one: &both [1]\nother: *both", "one.0=2", "title=a: b #1")
    assert (result.one, result.other, result.title) == ((2,), (1,), "a: b #1")


@settings(max_examples=100, deadline=None)
@given(st.text() | st.sampled_from(["null", "3e-4", "No", "<<", "0,5", ",5", "~"]), st.floats(-1e300, 1e300))
def test_a_dump_reads_back_equal(text, number):
    model = Settings(title=text, limit=number, kwargs={text: [text, number]})
    assert model.kwargs == {text: [text, number]}
    assert parse(dump_document(model)) == model


def test_messages_spell_out_control_characters():
    with pytest.raises(CastleError, match=r"\\x1b") as refusal:
        parse('"\\e[2J\\nx": 1')
    assert str(refusal.value).isprintable()


def test_suggest():
    assert suggest("Wisdon", ["might", "wisdom"]) == " (did you mean 'wisdom'?)"
    assert suggest("zebra", ["might", "wisdom"]) == ""
