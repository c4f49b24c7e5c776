"""What the two PettingZoo envs share: their arguments, agents, spaces and global state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Never

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from castle_env.envs.common import (
    box_of,
    checked_render_mode,
    flag,
    game_settings,
    new_metadata,
    observation_space,
)
from castle_env.envs.match import Match, OneGame
from castle_env.errors import CastleError
from castle_env.games import DEFAULT_MAX_STEPS, Health
from castle_env.packs.pools import PoolSource
from castle_env.versions import V1, find_version

if TYPE_CHECKING:
    from castle_env.render.prompts import Prompt


class UnknownAgentError(CastleError, KeyError):
    """Also the error that other PettingZoo envs raise, from their dicts."""

    __str__ = Exception.__str__  # a KeyError would put the message in quotes


def metadata_of(version: str) -> dict[str, Any]:
    # PettingZoo's converter waits for every agent to act in turn; `parallel_env` is the native form.
    return new_metadata(name=version, is_parallelizable=False)


class Seats(OneGame):
    metadata = metadata_of(V1.name)

    def __init__(
        self,
        *,
        num_players: int | None = None,
        characters: Sequence[str] | None = None,
        pack: PoolSource = "standard",
        reward: str = "win",
        render_mode: str | None = None,
        strict: bool = False,
        health: Health = None,
        chapters: int | None = None,
        flat: bool = False,
        max_steps: int = DEFAULT_MAX_STEPS,
        signals: int | None = None,
        version: str | None = None,
        render_agent: str | None = None,
        **unknown: Never,
    ) -> None:
        """Make an env. It holds no game until `reset`.

        Args:
            num_players: The party's size, from 1 to 4. With neither this nor `characters`, the party is the pack's own.
                If the pack names none, it has two prisoners, or three in the private game.
            characters: The party's names, in seat order. Without them, each episode deals a new party.
            pack: The cards: a bundled or generated pack's name, a YAML file or a loaded `Pack`. With a list of those,
                or a pool such as `generated:0-199`, each game draws its pack, and `info["pack"]` is that one's number.
            reward: `"win"` pays every agent 1 for the escape. `"progress"` spreads 1 more over the cards cleared.
            render_mode: `"ansi"` makes `render` return text, and `"rgb_array"` a picture. `"human"` prints the text at
                every step, and `"window"` shows the picture at every step.
            strict: Whether an illegal action raises. Otherwise the first legal one is played, and the env warns once.
            health: The starting health, in place of the pack's: 1 to 99, or a dict by party size.
            chapters: How many chapters are dealt, in place of the pack's number.
            flat: Whether an observation is a plain array, with the mask in `info["action_mask"]`.
            max_steps: The step at which a game is truncated.
            signals: How many signals the private game has: 0, or 2 to 8. The default is 4.
            version: The name of an env version, in place of the module's own.
            render_agent: The agent whose view `render` shows. Without one it shows the whole game.

        Raises:
            CastleError: For a bad argument or pack. For an unknown argument, the error is also a `TypeError`.
        """
        game = {
            "num_players": num_players,
            "characters": characters,
            "pack": pack,
            "reward": reward,
            "health": health,
            "chapters": chapters,
            "max_steps": max_steps,
            "signals": signals,
        }
        shown_by = find_version(version or self.metadata["name"])
        settings = game_settings(shown_by, game | unknown, type(self))
        self.match = Match(shown_by, settings, strict)
        self.metadata = metadata_of(shown_by.name)
        self.render_mode = checked_render_mode(render_mode)
        self.flat = flag("flat", flat)
        self.possible_agents = [f"player_{seat}" for seat in range(settings.fixed_size())]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._rendered_seat = None if render_agent is None else self._seat_of(render_agent)
        self.observation_spaces = {agent: observation_space(shown_by, not flat) for agent in self._seats}
        self.action_spaces = {agent: spaces.Discrete(len(shown_by.actions)) for agent in self._seats}
        self.state_space = box_of(shown_by.observer.state)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        self._seat_of(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        self._seat_of(agent)
        return self.action_spaces[agent]

    def _seat_of(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise UnknownAgentError(f"there is no agent {agent!r}; the agents are {', '.join(self._seats)}") from None

    def state(self) -> NDArray[np.float32]:
        """The global state, for centralised critics. It lies in `state_space`."""
        self.match.require_game()
        return self.batch.states()[0]

    def prompt(self, agent: str | None = None, *, history: bool = False) -> Prompt:
        """An agent's decision in words, for a language model. It says all that the agent's observation does.

        Args:
            agent: Whose prompt. By default, that of the agent who acts next.
            history: Whether it also tells the game so far, as that agent saw it.

        Returns:
            A string, whose `number_of(answer)` is the action that an answer names.
        """
        return self.match.prompt(self.match.seat if agent is None else self._seat_of(agent), history)

    def render(self, agent: str | None = None) -> Any:
        """Show the table, the latest events and the legal actions.

        Args:
            agent: Show only what this agent sees. The default is the env's `render_agent`, or else the whole game.

        Returns:
            Text in the render mode `"ansi"`, an array of pixels in `"rgb_array"`, and None in the other modes.
        """
        return self._rendered(self._scene(None if agent is None else self._seat_of(agent)))

    def render_for(self, agent: str) -> Any:
        """Show one agent's view. PettingZoo's wrappers pass this method on, while their `render` takes no argument.

        Args:
            agent: The agent, such as `"player_1"`.

        Returns:
            What `render` returns.
        """
        return self.render(agent)
