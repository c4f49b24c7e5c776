"""`castle replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page that works offline.")] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an animated GIF.")] = None,
    fps: Annotated[float, typer.Option(help="The GIF's steps a second.")] = 1.0,
    step: Annotated[int, typer.Option(help="The step at which the terminal or the GIF starts.")] = 0,
    everything: Annotated[bool, typer.Option("--print", help="Print every step, without asking for keys.")] = False,
    solve: Annotated[bool, typer.Option(help="Mark mistakes, if the game is small enough to solve.")] = True,
    memory: Annotated[str, typer.Option(help="The most memory that solving may take.")] = "2GiB",
    force: Annotated[bool, typer.Option("--force", help="Replace the page or GIF if it exists.")] = False,
) -> None:
    """Step through a recorded game, or write it as a page or a GIF."""
    from castle_agents.replay import terminal
    from castle_agents.replay.gif import gif_bytes
    from castle_agents.replay.page import page_html
    from castle_agents.replay.review import review, with_costs
    from castle_env.arguments import whole_number
    from castle_env.errors import CastleError
    from castle_env.files import refuse_existing, write_new
    from castle_env.plain_text import printable
    from castle_env.recording import load_recording
    from castle_env.render.text import say

    recording = load_recording(file)
    whole_number("--step", step, 0, len(recording.steps))
    if not fps > 0:
        raise CastleError(f"--fps must be more than 0, not {fps}")
    outputs = [path for path in (html, gif) if path]
    if len({path.expanduser().resolve() for path in (file, *outputs)}) <= len(outputs):
        raise CastleError("the recording, --html and --gif must be different files")
    for path in [] if force else outputs:
        refuse_existing(path)

    reviewed = review(recording)
    if solve and (html or not gif):
        from castle_agents.planning.solver import Oracle, TooLargeError

        try:
            reviewed = with_costs(reviewed, Oracle(memory=memory))
        except TooLargeError:
            print(f"No mistakes are marked: this game is too large to solve in {memory} (--memory).", file=sys.stderr)

    if outputs:
        say(terminal.overview(reviewed))
    elif everything or not sys.stdout.isatty():
        terminal.print_all(reviewed, step)
    else:
        terminal.browse(reviewed, step)
    if html:
        say(printable(f"Wrote {write_new(html, page_html(reviewed).encode(), overwrite=force)}"))
    if gif:
        say(printable(f"Wrote {write_new(gif, gif_bytes(reviewed.moments[step:], fps), overwrite=force)}"))
