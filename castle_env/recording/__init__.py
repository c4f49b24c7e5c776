"""Episodes as small JSON files that replay exactly."""

from castle_env.recording.recording import DivergenceError, Recording, load_recording
from castle_env.recording.wrappers import record

__all__ = ["DivergenceError", "Recording", "load_recording", "record"]
