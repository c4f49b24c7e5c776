"""Install the package in a new venv outside the checkout, and use it as a newcomer would.

SOURCE is `wheel`, `git` (this checkout's last commit, by URL), or `oldest`: the lower bounds of pyproject.toml, against
which the quick tests are then run.
"""

import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path
from typing import Literal

import typer

ROOT = Path(__file__).resolve().parents[2]
USES = (
    "--version",
    "train quick --out run --set steps=70000",
    "benchmark pretrained run --episodes 200 --record games",
    "solve guardroom",
)


def main(source: Literal["wheel", "git", "oldest"]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        builder = venv.EnvBuilder(with_pip=True)
        builder.create(folder / "venv")
        programs = Path(builder.ensure_directories(folder / "venv").bin_path)

        def run(program: str, *arguments: str | Path, cwd: Path = folder) -> None:
            print("$", program, *arguments, flush=True)
            subprocess.run([programs / program, *arguments], cwd=cwd, check=True)

        if source == "oldest":
            project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
            run(
                "pip",
                "install",
                "-q",
                "-e",
                f"{ROOT}[dev]",
                *(need.replace(">=", "==") for need in project["dependencies"]),
            )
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
        if typed != {"castle_env", "castle_agents"} or "<html" not in (folder / "game.html").read_text(
            encoding="utf-8"
        ):
            raise SystemExit("the installed package lacks py.typed, or wrote no replay page")


if __name__ == "__main__":
    typer.run(main)
