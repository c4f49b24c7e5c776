"""Install the package in a new venv outside the checkout, and use it as a newcomer would.

SOURCE is `wheel`, `git` (this checkout's last commit, by URL), or `oldest`: the lower bounds of pyproject.toml, against
which the quick tests are then run.
"""

import subprocess
import tempfile
import tomllib
import venv
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

ROOT = Path(__file__).resolve().parents[2]
USES = (
    "--version",
    "train quick --out run --set steps=70000",
    "benchmark pretrained run --episodes 200 --record games",
    "solve guardroom",
)
# The other extras need later releases of some dependencies than the package itself does.
OLDEST_EXTRAS = ("onnx", "openspiel")


def oldest_requirements() -> list[str]:
    """The dependencies and some extras at their lower bounds, and the libraries that the tests use."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    bounded = [*project["dependencies"], *(need for name in OLDEST_EXTRAS for need in extras[name])]
    tools = [need for need in (*extras["test"], *extras["dev"], *extras["docs"]) if project["name"] not in need]
    return [*(need.replace(">=", "==") for need in bounded), *tools]


def main(
    source: Literal["wheel", "git", "oldest"],
    keep: Annotated[Path | None, typer.Option(resolve_path=True, help="Work in this folder, and leave it.")] = None,
) -> None:
    with nullcontext(str(keep)) if keep else tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        builder = venv.EnvBuilder(with_pip=True)
        builder.create(folder / "venv")
        programs = Path(builder.ensure_directories(folder / "venv").bin_path)

        def run(program: str, *arguments: str | Path, cwd: Path = folder) -> None:
            print("$", program, *arguments, flush=True)
            subprocess.run([programs / program, *arguments], cwd=cwd, check=True)

        if source == "oldest":
            run("pip", "install", "-q", "--no-compile", "-e", ROOT, *oldest_requirements())
            run("python", "-m", "pytest", "-q", cwd=ROOT)
            return
        if source == "wheel":
            run("pip", "wheel", "-q", "--no-deps", "--wheel-dir", "dist", ROOT)
        package = next(folder.glob("dist/*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
        run("pip", "install", "-q", "-c", ROOT / "constraints.txt", package)
        for use in USES:
            run("castle", *use.split())
        run("castle", "replay", min(folder.glob("games/**/*.json")), "--html", "game.html")
        typed = {marker.parent.name for marker in folder.glob("venv/**/castle_*/py.typed")}
        page = (folder / "game.html").read_text(encoding="utf-8")
        if typed != {"castle_env", "castle_agents"} or "<html" not in page:
            raise SystemExit("the installed package lacks py.typed, or wrote no replay page")


if __name__ == "__main__":
    typer.run(main)
