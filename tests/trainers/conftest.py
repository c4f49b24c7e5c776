import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress

import pytest

WITH_LOOPBACK = ("sh", "-c", 'ip link set lo up && exec "$@"', "sh")
UNSHARES = (("unshare", "--net"), ("unshare", "--user", "--map-root-user", "--net"))


def works(prefix):
    return shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode


@pytest.fixture
def offline(tmp_path):
    """Starts a command in a network namespace that has only loopback, since Ray may call out as it starts."""
    pytest.importorskip("ray", reason="needs the `ray` extra")
    prefix = next(filter(works, ([*unshare, *WITH_LOOPBACK] for unshare in UNSHARES)), None)
    if prefix is None:
        pytest.skip("cannot make a network namespace here: needs Linux, `unshare` and `ip`")
    started = []
    # Ray's sockets go here, and pytest's own folders have names too long for them.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:
        variables = {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": short,
            "OMP_NUM_THREADS": "1",
            "PYTHONUNBUFFERED": "1",
        }

        def start(*command):
            process = subprocess.Popen(
                [*prefix, *map(str, command)],
                cwd=tmp_path,
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                start_new_session=True,
            )
            started.append(process)
            return process

        yield start
        for process in started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
