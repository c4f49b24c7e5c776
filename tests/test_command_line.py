"""The `castle` command's help, and how its flags answer to a config's keys."""

import re

import pytest
import typer

from castle_agents.commands.app import COMMANDS, app
from castle_agents.runs.config import GameConfig


def test_the_help_lists_the_main_uses_first_and_every_command_once(command):
    listed = command("--help")[1].partition("The main uses:")[2]
    assert re.findall(r"^  (\w+)", listed.partition("\n\n")[0], re.MULTILINE) == ["train", "benchmark", "replay"]
    assert sorted(re.findall(r"^  (\w+)", listed, re.MULTILINE)) == sorted(typer.main.get_command(app).commands)
    assert len(set(COMMANDS)) == len(COMMANDS)


@pytest.mark.parametrize("name", ["benchmark", "play", "watch"])
def test_each_key_of_a_configs_game_is_a_flag(name):
    flags = [f"--{key.replace('_', '-')}=3" for key in GameConfig.model_fields]
    parsed = typer.main.get_command(app).commands[name].make_context(name, ["random", *flags]).params
    given = {option for option, value in parsed.items() if value in (3, "3", ("3",), ["3"])}
    assert given == {"env", "pack", "players", "characters", "health", "chapters", "signals"}


def test_an_option_cannot_be_given_under_both_of_its_names(command):
    status, _, err = command("benchmark", "random", "--env", "open", "--version", "private")
    assert status == 2 and "--env or --version is given 2 times" in err


@pytest.mark.parametrize(
    ("config", "key"), [("game: {env: private}", "game.version"), ("game: {players: 3}", "game.num_players")]
)
def test_a_flags_name_in_a_config_leads_to_the_key(config, key, command, tmp_path):
    (path := tmp_path / "my.yaml").write_text(config, encoding="utf-8")
    status, _, err = command("check", path)
    assert status == 2 and f"use `{key}`" in err
