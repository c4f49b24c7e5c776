"""Install the package in a new venv outside the checkout, and use it as a newcomer would.

SOURCE is `wheel`, `sdist`, `git` (this checkout's last commit, by URL), or `oldest`: the lower bounds of
pyproject.toml, against which the quick tests are then run.
"""

import re
import subprocess
import tempfile
import tomllib
import venv
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

ROOT = Path(__file__).resolve().parents[2]
# Those of the README, with budgets of seconds.
USES = (
    "--version",
    "train my.yaml --set steps=70000",
    "benchmark runs/my-1 heuristic --episodes 200 --record games",
    "train my.yaml --task guardroom --seeds 0 --set steps=70000 --out runs/mine",
    "benchmark runs/mine --task guardroom --out report",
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


def sample_in_readme(language: str) -> str:
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[0]


def main(
    source: Literal["wheel", "sdist", "git", "oldest"],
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
            # The pip that comes with Python 3.11 gets lost among the old releases of the tools.
            run("python", "-m", "pip", "install", "-q", "--upgrade", "pip")
            run("pip", "install", "-q", "--no-compile", "-e", ROOT, *oldest_requirements())
            run("python", "-m", "pytest", "-q", cwd=ROOT)
            return
        package: str | Path = f"git+{ROOT.as_uri()}"
        if source != "git":
            run("pip", "install", "-q", "build", "twine")
            run("python", "-m", "build", "--quiet", f"--{source}", "--outdir", "dist", ROOT)
            (package,) = folder.glob("dist/*")
            run("twine", "check", "--strict", package)
        run("pip", "install", "-q", "-c", ROOT / "constraints.txt", package)
        (folder / "my.yaml").write_text(sample_in_readme("yaml"), encoding="utf-8")
        run("python", "-c", sample_in_readme("python"))
        for use in USES:
            run("castle", *use.split())
        run("castle", "replay", min(folder.glob("games/**/*.json")), "--html", "game.html")
        typed = {marker.parent.name for marker in folder.glob("venv/**/castle_*/py.typed")}
        page = (folder / "game.html").read_text(encoding="utf-8")
        if typed != {"castle_env", "castle_agents"} or "<html" not in page:
            raise SystemExit("the installed package lacks py.typed, or wrote no replay page")


if __name__ == "__main__":
    typer.run(main)
