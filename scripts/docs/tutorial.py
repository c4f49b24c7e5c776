"""Runs the tutorial's notebook in an empty folder, and rewrites its outputs. It takes a minute or two on two cores."""

import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from scripts.pages.parts import DOCS

TUTORIAL = DOCS / "tutorial.ipynb"


def executed(folder: Path) -> NotebookNode:
    """The notebook after a run in this folder, without the progress and the timings, which differ on every machine."""
    notebook = nbformat.read(TUTORIAL, as_version=4)
    NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=str(folder))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
    return notebook


def _is_progress(output: NotebookNode) -> bool:
    # In a notebook, Rich displays what it would print to stderr. The tutorial's own pictures are its cells' results.
    return output.output_type == "display_data" or output.get("name") == "stderr"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        nbformat.write(executed(Path(name)), TUTORIAL)
    print(TUTORIAL)
