"""A callback's source, for tests of workers that die."""

DIES_ONCE = """
import os, pathlib, signal

class DiesOnce:
    def on_update(self, steps, figures):
        print("said by a worker")
        mark = pathlib.Path(__file__).with_name("died")
        if steps == 640:
            try:
                mark.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
"""
