"""A recording as a notebook shows it."""

from __future__ import annotations

import html

from castle_agents.planning.expert.store import has_standard_cards
from castle_agents.planning.judges import cheap_judge, find_judge
from castle_agents.replay.page import page_html
from castle_agents.replay.played import keeps_secrets
from castle_agents.replay.review import judged, review
from castle_env.recording import Recording

_HEIGHT = 720


def recording_html(recording: Recording) -> str | None:
    """The replay page, in a frame that keeps its script and style apart from the notebook's.

    It is judged only if a judge is at hand, since nobody expects a long fit from looking at a variable.
    """
    if keeps_secrets(recording):
        return None
    reviewed = review(recording)
    settings = reviewed.games.settings.open
    if judge := find_judge(settings) if has_standard_cards(settings) else cheap_judge(settings):
        reviewed = judged(reviewed, judge)
    attributes = f'sandbox="allow-scripts" style="width: 100%; height: {_HEIGHT}px; border: 0"'
    return f'<iframe title="Replay" {attributes} srcdoc="{html.escape(page_html(reviewed))}"></iframe>'
