"""Reading a YAML file into a strict model, with errors that name the file, line and remedy."""

import os
from pathlib import Path
from string import Template
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from subtype_assets.errors import InputError, suggest

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"


class Spec(BaseModel):
    """A block of settings, in which an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    context = {"key": str(key), "advice": suggest(str(key), known)}
                    raise PydanticCustomError(
                        "unknown_key", 'unknown key "{key}". {advice}', context
                    )
        return given


AnySpec = TypeVar("AnySpec", bound=Spec)


class _Loader(yaml.CSafeLoader):
    """Safe YAML in which a repeated key is an error, not a silent override."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f'the key "{key.value}" is given twice'
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def listed(given: Any) -> Any:
    """One item stands for a list of one, and nothing for an empty list."""
    return given if isinstance(given, list) else [] if given is None else [given]


def expand(written: str) -> Path:
    """A path as the user wrote it, with ${VARIABLES} and ~ filled in."""
    template = Template(written)
    for variable in template.get_identifiers():
        if f"${{{variable}}}" in written and not os.environ.get(variable):
            raise InputError(f'"{written}" needs the environment variable {variable}. Set it.')
    return Path(template.safe_substitute(os.environ)).expanduser()


def parse_yaml(text: str | bytes, where: str) -> dict[str, Any]:
    """The mapping that a YAML text holds. `where` names it in errors."""
    try:
        given = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{where}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError):
        raise InputError(f"{where}: not valid YAML. Save it as UTF-8 text.") from None
    if not isinstance(given, dict):
        raise InputError(f"{where}: expected lines of `key: value`.")
    return given


def validate(model: type[AnySpec], given: dict[str, Any], where: str, text: str = "") -> AnySpec:
    """`given` as a model. With the YAML `text` that it came from, errors cite the line."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda f: (f["type"] == "unknown_key", len(f["loc"])))
        raise InputError(_describe(fault, where, text)) from None


def _describe(fault: ErrorDetails, where: str, text: str) -> str:
    """One sentence for a fault. Parts of its location that are not keys of the file are dropped."""
    is_unknown = fault["type"] == "unknown_key"
    steps = [*fault["loc"], *([fault["ctx"]["key"]] if is_unknown else [])]
    node, keys, line = yaml.compose(text, _Loader), [], 0
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line + 1
                    keys.append(key.value)
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step] if step < len(node.value) else None
    if not text:
        keys = [str(step) for step in steps]
    path = ".".join(keys[:-1] if is_unknown else keys)
    problem = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["type"] == "missing":
        problem = f'the key "{steps[-1]}" is required'
    place = ", ".join(part for part in (where, line and f"line {line}", path) if part)
    return f"{place}: {problem}{'' if problem.endswith('?') else '.'}"
