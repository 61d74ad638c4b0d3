"""The JSON Schemas of vcsdd's files. Running this module writes `schemas/` anew."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from vcsdd.evidence.checks.acceptance import Acceptance
from vcsdd.pipeline.ledger import Ledger
from vcsdd.specs.links_file import LinksFile
from vcsdd.validation import documented
from vcsdd.workspace.config import Config
from vcsdd.workspace.files import bundled

_MODELS: dict[str, type[BaseModel]] = {
    "acceptance": Acceptance,
    "config": Config,
    "contract": documented.ContractFile,
    "finding": documented.FindingFile,
    "history": documented.HistoryLine,
    "index": documented.IndexFile,
    "ledger": Ledger,
    "links": LinksFile,
    "state": documented.StateFile,
    "verdict": documented.VerdictFile,
}


class _Generator(GenerateJsonSchema):
    """Leaves out what tells an editor nothing: a title that repeats its key, and an empty default."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        written = super().default_schema(schema)
        if written.get("default") in (None, "", []):
            written.pop("default", None)
        return written


def schema_files() -> dict[str, str]:
    """The text of each file in `schemas/`, by name."""
    files = {}
    for name, model in _MODELS.items():
        schema = model.model_json_schema(schema_generator=_Generator)
        heading = {"$schema": _Generator.schema_dialect, "title": f"vcsdd {name}"}
        files[f"{name}.schema.json"] = json.dumps(heading | schema | heading, indent=2) + "\n"
    return files


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        (bundled("schemas") / file_name).write_bytes(text.encode())
