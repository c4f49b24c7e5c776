"""The text env: its observation is a prompt, and its action an answer that names an action."""

from __future__ import annotations

import copy
import math
import string
from collections.abc import Callable
from functools import partial, update_wrapper
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import gymnasium
from gymnasium import spaces

from castle_env.envs.common import flag, warn
from castle_env.envs.prompt_space import PromptSpace
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.errors import CastleError, IllegalActionError
from castle_env.versions import V1

if TYPE_CHECKING:
    from castle_env.render.prompts import Prompt

Info = dict[str, Any]
# For the spaces, which need a bound. Nothing is cut.
_LONGEST_PROMPT = 1 << 20
_LONGEST_ANSWER = 1 << 16


class TextEnv(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """One of the single Gymnasium envs, in words. Its other members, such as `prompt`, are those of the env inside.

    An observation is a `Prompt`, which is a string. An action is a reply that `parse_answer` can read. Each
    info gains `unusable_answer`.

    Args:
        env: `gymnasium.make("castle_env:DarkCastle-v1")` or the like, or `castle_agents.WithTeammates`.
        history: Whether a prompt tells the game so far, as its seat saw it.
        unusable_reward: What an answer earns if it names no legal action, in place of the step's reward. The first
            legal action is then played, so that the game goes on.
        strict: Whether such an answer raises an `IllegalActionError` instead, and leaves the game as it was.
    """

    def __init__(self, env: Any, *, history: bool = False, unusable_reward: float = -1.0, strict: bool = False) -> None:
        from castle_env.render.prompts.rulebook import rulebook_letters

        if not (isinstance(env, gymnasium.Env) and hasattr(env.unwrapped, "prompt")):
            raise CastleError(
                f"TextEnv takes one of the single Gymnasium envs, not {type(env).__name__}; "
                "a PettingZoo env has prompt(agent), and a batched one has prompts()"
            )
        if isinstance(env.action_space, spaces.Text):
            raise CastleError("this env is in words already")
        if not (isinstance(unusable_reward, Real) and math.isfinite(unusable_reward)):
            raise CastleError(f"unusable_reward must be a number, not {unusable_reward!r}")
        options: Info = {"history": history, "unusable_reward": unusable_reward, "strict": strict}
        gymnasium.utils.RecordConstructorArgs.__init__(self, **options)
        super().__init__(env)
        self._history: bool = flag("history", history)
        self._strict: bool = flag("strict", strict)
        self._unusable_reward: float = float(unusable_reward)
        self._has_warned: bool = False
        self._prompt: Prompt | None = None
        # A prompt's names all stand in its rules.
        letters = "".join(sorted({*string.printable, *rulebook_letters(self._game.batch.settings)}))
        self.observation_space = PromptSpace(_LONGEST_PROMPT, charset=letters)
        self.action_space = spaces.Text(_LONGEST_ANSWER, min_length=0, charset=letters)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "env":
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self.env.get_wrapper_attr(name)

    @property
    def _game(self) -> Any:
        return self.env.unwrapped

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Prompt, Info]:
        """Deal a new game.

        Args:
            seed: Without one, the env deals the next episode of its last seed.
            options: `"index"` and `"episode"` pick one of that seed's games.

        Returns:
            The prompt of the seat that is asked, and the info.
        """
        _, info = self.env.reset(seed=seed, options=options)
        return self._next_prompt(), info | {"unusable_answer": False}

    def step(self, action: str) -> tuple[Prompt, Any, bool, bool, Info]:
        """Play the action that an answer names.

        Args:
            action: The answer, such as `"<answer>pass</answer>"` or just `"pass"`.

        Returns:
            The next prompt, the reward, `terminated`, `truncated` and the info.

        Raises:
            IllegalActionError: If the answer is not a string, or if it is unusable and the env is `strict`.
            CastleError: If no game is under way.
        """
        if not isinstance(action, str):
            raise IllegalActionError(f"the text env takes an action's name, such as 'pass', not {action!r}")
        if not (self._prompt and self._prompt.actions):
            raise CastleError("there is no decision to answer: call reset() to start a game")
        try:
            number, is_usable = self._prompt.number_of(action), True
        except IllegalActionError as error:
            self._object_to(error)
            number, is_usable = self._prompt.number_of(next(iter(self._prompt.actions))), False
        _, reward, terminated, truncated, info = self.env.step(number)
        info = info | {"unusable_answer": not is_usable}
        return self._next_prompt(), reward if is_usable else self._unusable_reward, terminated, truncated, info

    def clone(self, seed: int | None = None) -> Self:
        """Copy the game for planning. The copy draws its own cards and dice.

        Args:
            seed: Makes the copy's luck repeatable. Without one, each clone differs.

        Returns:
            A text env at the same position, whose history begins with this game's.
        """
        if not hasattr(self.env, "clone"):
            raise CastleError(f"the {type(self.env).__name__} inside this env has no clone(); use copy.deepcopy")
        return self.with_inner(lambda env: env.clone(seed))

    def with_inner(self, change: Callable[[Any], Any]) -> Self:
        """The same text env round `change(self.env)`. Wrappers that read actions' numbers get inside this way."""
        twin = copy.copy(self)
        twin.env = change(self.env)
        return twin

    def _next_prompt(self) -> Prompt:
        self._prompt = prompt = self._game.prompt(history=self._history)
        return prompt

    def _object_to(self, error: IllegalActionError) -> None:
        if self._strict:
            raise IllegalActionError(f"the answer {error}") from None
        if not self._has_warned:
            self._has_warned = True
            warn(
                f"the answer {error}. The first legal action is played instead, for a reward of "
                f"{self._unusable_reward:g}; info['unusable_answer'] marks these; strict=True raises."
            )


def text_env(
    *, history: bool = False, unusable_reward: float = -1.0, strict: bool = False, version: str = V1.name, **game: Any
) -> TextEnv:
    """A Gymnasium env in words, in which one model answers for whichever seat is asked.

    Args:
        history: Whether a prompt tells the game so far, as its seat saw it.
        unusable_reward: What an answer earns if it names no legal action. The first legal one is then played.
        strict: Whether such an answer raises an `IllegalActionError` instead.
        version: The name of an env version, in place of the module's own.
        **game: The arguments of `gymnasium.make`, such as `pack` and `num_players`.

    Returns:
        An env whose observations are prompts, and whose actions are names such as `"pass"`.

    Raises:
        CastleError: For a bad argument or pack.
    """
    env = DarkCastleTeamEnv(version=version, **game)
    return TextEnv(env, history=history, unusable_reward=unusable_reward, strict=strict)


def text_env_of(version: str) -> Callable[..., TextEnv]:
    """An env module's `text_env`."""
    return update_wrapper(partial(text_env, version=version), text_env)


def refuse_text(env: Any, wrapper: str) -> None:
    """For a wrapper that reads actions' numbers, and has found something between itself and a text env."""
    if isinstance(env, gymnasium.Env) and isinstance(env.action_space, spaces.Text):
        raise CastleError(f"{wrapper} goes directly round the text env, and inside {type(env).__name__}")
