"""Install the package for another platform, run tests there, and train and benchmark a short run.

It runs on Debian for x86, with micromamba and uv on the PATH, and each platform needs more:

- `newest` needs about 6 GB, since its torch comes with CUDA's libraries.
- `windows` needs Debian 13's wine and wine64, and a UTF-8 locale. Debian 12's Wine 8 cannot load pydantic.
- `arm` needs qemu-user-static and libc6-arm64-cross.
"""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

ROOT = Path(__file__).resolve().parents[2]
ARM_LIBRARIES = "/usr/aarch64-linux-gnu"  # where Debian's libc6-arm64-cross puts them
ARM_CORE = """\
processor\t: {number}
Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x3
CPU part\t: 0xd0c
CPU revision\t: 1

"""
# Prints the system, and the versions of Python and of these three packages.
DESCRIBE = (
    "import platform; from importlib.metadata import version; "
    "print(platform.platform(), platform.python_version(), *map(version, ('numba', 'numpy', 'torch')))"
)
SHORT_RUN = "train quick --out run --set ppo.num_envs=64 --set ppo.batch_size=256 --set evaluation.episodes=100"
USES = (f"{SHORT_RUN} --set steps=4096", "benchmark run --episodes 100")

THREADS_TEST = "tests/compiler/test_kernels.py::test_each_row_is_done_once_whether_threads_are_awake_or_asleep"
# Under QEMU, compiling takes minutes, so these few share their kernels.
CORE_TESTS = (
    "tests/released/test_released_games.py::test_every_seat_sees_and_earns_what_it_did",
    "tests/envs/test_conformance.py::test_api",
    "tests/envs/test_conformance.py::test_parallel_api",
    "tests/solver/test_exact_answers.py",
)
WIDER_TESTS = (
    THREADS_TEST,
    "tests/released/test_released_games.py",
    "tests/released/test_released_files.py",
    "tests/envs/test_conformance.py",
    "tests/envs/test_multi_agent.py",
    "tests/envs/test_vector.py",
    "tests/documents",
    "tests/solver/test_exact_answers.py",
    "tests/training/test_resuming.py",
    "tests/test_command_endings.py",
    "tests/test_windows_ways.py",
)


@dataclass(frozen=True)
class Platform:
    """Where its Python and its wheels come from, and how they are run on this machine."""

    python_version: str
    conda_subdir: str
    wheels: str  # as uv names the platform
    interpreter: str  # these two lie in the Python's folder
    site_packages: str
    tests: tuple[str, ...]
    emulator: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    has_pinned_torch: bool = True


PLATFORMS = {
    "newest": Platform(
        python_version="3.15",
        conda_subdir="linux-64",
        wheels="x86_64-manylinux_2_28",
        interpreter="bin/python",
        site_packages="lib/python3.15/site-packages",
        tests=CORE_TESTS,
        has_pinned_torch=False,
    ),
    "windows": Platform(
        python_version="3.13",
        conda_subdir="win-64",
        wheels="x86_64-pc-windows-msvc",
        interpreter="python.exe",
        site_packages="Lib/site-packages",
        tests=WIDER_TESTS,
        emulator=("wine",),
        variables={
            "WINEDEBUG": "-all",
            # Microsoft's own C and C++ runtimes, which come with this Python, in place of Wine's.
            "WINEDLLOVERRIDES": "ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b",
            "WINEPATH": "{folder}/python/Library/bin",
            "KMP_AFFINITY": "disabled",  # torch's OpenMP would call a function that Wine lacks
        },
    ),
    # The processor of AWS's Graviton 2. QEMU's default has pointer authentication, which is very slow to emulate.
    "arm": Platform(
        python_version="3.12",
        conda_subdir="linux-aarch64",
        wheels="aarch64-manylinux_2_28",
        interpreter="bin/python",
        site_packages="lib/python3.12/site-packages",
        tests=(*CORE_TESTS, THREADS_TEST),
        emulator=("qemu-aarch64-static", "-cpu", "neoverse-n1", "-L", "{folder}/root"),
    ),
}


class Installation:
    """A platform's Python and compiled code, in a folder that later checks can use again."""

    def __init__(self, platform: Platform, folder: Path) -> None:
        self._platform, self._folder, self._python = platform, folder, folder / "python"
        own = {name: value.format(folder=folder) for name, value in platform.variables.items()}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self._variables = inherited | own | {"WINEPREFIX": str(folder / "wine"), "NUMBA_CACHE_DIR": str(folder)}

    def install(self) -> None:
        """Fetch the Python and the wheels if they are missing, and install the checkout as it stands."""
        platform = self._platform
        if not self._python.exists():
            source = "--platform", platform.conda_subdir, "--override-channels", "-c", "conda-forge"
            self._run("micromamba", "create", "-qy", "-p", self._python, *source, f"python={platform.python_version}")
        if "wine" in platform.emulator:
            self._run("wine", "winecfg", "-v", "win10")
        if platform.conda_subdir == "linux-aarch64":
            self._make_arm_root()
        target = "--python-version", platform.python_version, "--python-platform", platform.wheels
        place = "--python", sys.executable, "--target", self._python / platform.site_packages
        pins = ("-c", ROOT / "constraints.txt") if platform.has_pinned_torch else ()
        package = "--no-binary", "dark-castle-env", "--reinstall-package", "dark-castle-env", f"{ROOT}[test]"
        self._run("uv", "pip", "install", "-q", "--only-binary", ":all:", *target, *place, *pins, *package)

    def python(self, *arguments: str, cwd: Path) -> None:
        """Run the platform's Python, and end the check if it fails."""
        emulator = [word.format(folder=self._folder) for word in self._platform.emulator]
        self._run(*emulator, self._python / self._platform.interpreter, *arguments, cwd=cwd)

    def _make_arm_root(self) -> None:
        """QEMU looks here first for any file. torch crashes if it reads the x86 host's /proc/cpuinfo."""
        root = self._folder / "root"
        (root / "proc").mkdir(parents=True, exist_ok=True)
        cores = "".join(ARM_CORE.format(number=number) for number in range(os.cpu_count() or 1))
        (root / "proc" / "cpuinfo").write_text(cores, encoding="ascii")
        (root / "lib").unlink(missing_ok=True)
        (root / "lib").symlink_to(Path(ARM_LIBRARIES, "lib"))

    def _run(self, *command: str | Path, cwd: Path | None = None) -> None:
        print("$", *command, flush=True)
        # Python under Wine cannot use a Unix file as its stdout, but it can use a pipe.
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=cwd, env=self._variables, **streams) as process:  # type: ignore[call-overload]
            for chunk in iter(process.stdout.read1, b""):
                sys.stdout.buffer.write(chunk)
                sys.stdout.flush()
        if process.returncode:
            raise SystemExit(f"that ended with status {process.returncode}")


def main(
    name: Literal["newest", "windows", "arm"],
    folder: Annotated[Path, typer.Argument(help="Keeps each platform's Python and compiled code for next time.")],
    test: Annotated[list[str] | None, typer.Option(help="Run this test or file instead of the usual ones.")] = None,
    train: bool = True,
) -> None:
    platform, home = PLATFORMS[name], folder.resolve() / name
    home.mkdir(parents=True, exist_ok=True)
    installation = Installation(platform, home)
    installation.install()
    installation.python("-c", DESCRIBE, cwd=home)
    installation.python(
        "-m", "pytest", "-q", "-rfEs", "--tb=short", "-p", "no:cacheprovider", *(test or platform.tests), cwd=ROOT
    )
    if train:
        with TemporaryDirectory() as elsewhere:
            for use in USES:
                installation.python("-m", "castle_agents", *use.split(), cwd=Path(elsewhere))


if __name__ == "__main__":
    typer.run(main)
