"""JSON Schemas of the two YAML files, for editors.

The models accept shorthands, such as a path for a table or one name for a list, which pydantic's
own schema does not show. They are added here.
"""

from typing import Any

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.registry import ENSEMBLES, LEARNERS
from subtype_assets.specs.base import Spec
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.study import StudySpec, preset_names

MODELS: dict[str, type[Spec]] = {"cohort": CohortSpec, "study": StudySpec}

_SCALAR = {"type": ["string", "number", "boolean"]}


def json_schema(kind: str) -> dict[str, Any]:
    if kind not in MODELS:
        raise InputError(f'There is no schema "{kind}". {suggest(kind, MODELS)}')
    schema = MODELS[kind].model_json_schema()
    for model in schema["$defs"].values():
        if model.get("required") == ["path"]:
            model["type"] = ["object", "string"]
    if kind == "study":
        schema["$defs"]["Features"]["type"] = ["object", "string", "array"]
        schema["$defs"]["Immune"]["type"] = ["object", "string"]
        schema["properties"]["preset"]["enum"] = preset_names()
        for key, names in (("learners", LEARNERS), ("ensemble", ENSEMBLES)):
            described = schema["properties"][key]["description"]
            schema["properties"][key] = {
                "description": f"{described} Known: {', '.join(names)}.",
                "type": ["object", "string", "array"],
            }
    else:
        schema["$defs"]["Group"]["type"] = ["object", "string", "number", "array"]
        schema["$defs"]["ViewSpec"].pop("required")  # a download supplies them
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | _with_shorthands(schema)


def _with_shorthands(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_with_shorthands(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _with_shorthands(item) for key, item in schema.items()}
    if schema.get("type") == "string" and not schema.keys() & {"enum", "const"}:
        return schema | _SCALAR
    if schema.get("type") == "array" and "items" in schema:
        as_list = {key: schema.pop(key) for key in ("type", "items")}
        return schema | {"anyOf": [as_list, as_list["items"]]}
    return schema
