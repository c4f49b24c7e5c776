"""Writes the JSON Schemas in schemas/ from the pack and config models."""

from pathlib import Path

from castle_agents.experiments.config_schema import Config
from castle_env.documents.json_schema import json_schema
from castle_env.packs.schema import Pack

if __name__ == "__main__":
    for name, model_class in (("pack", Pack), ("config", Config)):
        path = Path(__file__).resolve().parents[2] / "schemas" / f"{name}.schema.json"
        path.write_text(json_schema(model_class), encoding="utf-8", newline="\n")
        print(path)
