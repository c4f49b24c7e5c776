"""`castle replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

NO_JUDGE = "none"
JUDGES = ("solver", "expert", NO_JUDGE)
JudgeOption = Annotated[
    str | None,
    typer.Option(
        metavar="|".join(JUDGES),
        help="What tells luck from mistakes. Default: the exact solver for a small game, or else the expert.",
    ),
]


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recorded game, as from benchmark --record.")],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the replay as a web page that works offline.")
    ] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an animated GIF.")] = None,
    fps: Annotated[float, typer.Option(help="The GIF's steps a second.")] = 1.0,
    step: Annotated[int, typer.Option(help="The step at which the terminal, page or GIF starts.")] = 0,
    everything: Annotated[bool, typer.Option("--print", help="Print every step, without asking for keys.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print only why the game ended so, and a line for each card.")
    ] = False,
    judge: JudgeOption = None,
    solve: Annotated[bool, typer.Option(help="--no-solve is the same as --judge none.")] = True,
    memory: Annotated[str, typer.Option(help="The most memory that solving may take.")] = "2GiB",
    force: Annotated[bool, typer.Option("--force", help="Replace the page or GIF if it exists.")] = False,
) -> None:
    """Say why a recorded game was won or lost, and step through it, or write it as a page or a GIF."""
    from castle_agents.planning.judges import find_judge
    from castle_agents.replay import terminal
    from castle_agents.replay.gif import gif_bytes
    from castle_agents.replay.page import page_html
    from castle_agents.replay.review import judged, review
    from castle_env.arguments import one_of, whole_number
    from castle_env.errors import CastleError
    from castle_env.files import refuse_existing, write_new
    from castle_env.plain_text import printable
    from castle_env.recording import load_recording
    from castle_env.render.text import say

    recording = load_recording(file)
    whole_number("--step", step, 0, len(recording.steps))
    if judge is not None:
        one_of("--judge", judge, JUDGES)
    if not fps > 0:
        raise CastleError(f"--fps must be more than 0, not {fps}")
    outputs = [path for path in (html, gif) if path]
    if len({path.expanduser().resolve() for path in (file, *outputs)}) <= len(outputs):
        raise CastleError("the recording, --html and --gif must be different files")
    for path in [] if force else outputs:
        refuse_existing(path)

    reviewed = review(recording)
    # A GIF shows no figures, so it alone does not wait for a judge.
    if judge != NO_JUDGE and (judge or (solve and (html or summary or not gif))):
        reviewed = judged(reviewed, find_judge(reviewed.games.settings, judge, memory))

    if outputs or summary:
        say(terminal.verdict_text(reviewed, cards=summary))
    elif everything or not sys.stdout.isatty():
        terminal.print_all(reviewed, step)
    else:
        terminal.browse(reviewed, step)
    if html:
        say(printable(f"Wrote {write_new(html, page_html(reviewed, step).encode(), overwrite=force)}"))
    if gif:
        try:
            content = gif_bytes(reviewed.moments[step:], fps)
        except MemoryError:
            frames = len(reviewed.moments) - step
            raise CastleError(
                f"{gif}: out of memory for {frames} frames; start later, with --step, for fewer"
            ) from None
        say(printable(f"Wrote {write_new(gif, content, overwrite=force)}"))
