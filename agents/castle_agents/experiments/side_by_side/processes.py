"""Workers that are processes on this machine, a new one for each run.

A process reads its job from stdin, and writes the outcome to stdout. When its stdin closes it saves and ends, so it
does not outlive a command that was killed.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile

from castle_agents.experiments.side_by_side.workers import POLL_SECONDS, Interrupted, Job, Outcome, Workers, do_job
from castle_agents.runs.stopping import stop_after


class LocalProcesses(Workers):
    """Trains up to `count` runs at once on this machine."""

    def train(self, job: Job) -> Outcome:
        # -P and the path make it import as this process does. In a session of its own, it hears Ctrl-C only from us.
        with TemporaryFile() as answer:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=answer,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
            )
            self._attend(process, job)
            answer.seek(0)
            with suppress(EOFError, pickle.UnpicklingError):
                return pickle.load(answer)  # which our own process wrote
        status = process.returncode
        return Interrupted(f"it was ended by signal {-status}" if status < 0 else f"it ended with status {status}")

    def _attend(self, process: subprocess.Popen[bytes], job: Job) -> None:
        assert process.stdin
        with suppress(OSError), process.stdin:  # it may die before it has read the job
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            while process.poll() is None and not self.stopping.wait(POLL_SECONDS):
                pass
        while process.poll() is None:
            if self.aborting.wait(POLL_SECONDS):
                process.kill()
                process.wait()


def _work() -> None:
    # The job's code gets neither stream: what it prints is progress, and it has nothing to read.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answer, open(os.devnull, "rb") as nothing:  # noqa: PTH123
        job = pickle.load(sys.stdin.buffer)
        lifeline = os.dup(sys.stdin.fileno())
        os.dup2(nothing.fileno(), sys.stdin.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        stop_after(lambda: os.read(lifeline, 1))
        pickle.dump(do_job(job, job.run.folder), answer)


if __name__ == "__main__":
    _work()
