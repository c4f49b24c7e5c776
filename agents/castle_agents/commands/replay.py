"""`castle replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

NO_JUDGE = "none"
JUDGES = ("solver", "expert", "expert:unfitted", NO_JUDGE)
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
    fps: Annotated[float | None, typer.Option(help="The GIF's steps a second. Default: 1.")] = None,
    step: Annotated[int, typer.Option(help="The step at which the terminal, page or GIF starts.")] = 0,
    everything: Annotated[bool, typer.Option("--print", help="Print every step, without asking for keys.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print only why the game ended so, and a line for each card.")
    ] = False,
    judge: JudgeOption = None,
    memory: Annotated[str | None, typer.Option(help="The most memory that solving may take. Default: 2GiB.")] = None,
    reveal: Annotated[
        bool, typer.Option("--reveal", help="Show every hand of a private game that people have yet to finish.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the page or GIF if it exists.")] = False,
) -> None:
    """Debug a recorded game: say why it was won or lost, and step through it."""
    from castle_agents.planning.judges import find_judge
    from castle_agents.replay import terminal
    from castle_agents.replay.gif import gif_bytes
    from castle_agents.replay.page import page_html
    from castle_agents.replay.played import keeps_secrets
    from castle_agents.replay.review import judged, review
    from castle_env.arguments import one_of, whole_number
    from castle_env.errors import CastleError
    from castle_env.files import refuse_existing, write_new
    from castle_env.plain_text import printable, shell_word
    from castle_env.recording import load_recording
    from castle_env.render.text import say

    recording = load_recording(file)
    if keeps_secrets(recording) and not reveal:
        raise CastleError(
            f"{file}: this private game is not over, and its replay would show every hand; "
            f"finish it with castle play {shell_word(file)}, or add --reveal to see them anyway"
        )
    whole_number("--step", step, 0, len(recording.steps))
    if judge is not None:
        one_of("--judge", judge, JUDGES)
    if fps is not None and not fps > 0:
        raise CastleError(f"--fps must be more than 0, not {fps}")
    outputs = [path for path in (html, gif) if path]
    # A GIF shows no figures, so it alone does not wait for a judge.
    is_judged = judge != NO_JUDGE and bool(judge or html or summary or everything or not gif)
    if fps and not gif:
        raise CastleError("--fps is for a GIF; add --gif")
    if force and not outputs:
        raise CastleError("--force is for a page or a GIF; add --html or --gif")
    if memory and (not is_judged or judge not in (None, "solver")):
        raise CastleError("--memory is for the solver; leave it out, or use --judge solver")
    if summary and (everything or (step and not outputs)):
        raise CastleError(f"--summary shows no steps, so leave out {'--print' if everything else '--step'}")
    if len({path.expanduser().resolve() for path in (file, *outputs)}) <= len(outputs):
        raise CastleError("the recording, --html and --gif must be different files")
    for path in [] if force else outputs:
        refuse_existing(path)

    reviewed = review(recording)
    if is_judged:
        reviewed = judged(reviewed, find_judge(reviewed.games.settings, judge, memory or "2GiB"))

    if (outputs or summary) and not everything:
        say(terminal.verdict_text(reviewed, cards=summary))
    elif everything or not sys.stdout.isatty():
        terminal.print_all(reviewed, step)
    else:
        terminal.browse(reviewed, step)
    if html:
        say(printable(f"Wrote {write_new(html, page_html(reviewed, step).encode(), overwrite=force)}"))
    if gif:
        content = gif_bytes(reviewed.moments[step:], fps or 1)
        say(printable(f"Wrote {write_new(gif, content, overwrite=force)}"))
