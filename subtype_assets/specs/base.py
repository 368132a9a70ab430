"""Reading a YAML file into a strict model, with errors that name the file, line and remedy."""

import os
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from subtype_assets.errors import InputError, suggest

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"

MOST_YAML_BYTES = 2_000_000
_MOST_VALUES, _DEEPEST, _LONGEST_NUMBER = 50_000, 30, 1000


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
        seen: set[Any] = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else []:
            if isinstance(key, yaml.ScalarNode):
                made = key.value if key.tag.endswith(":merge") else self.construct_object(key)
                forms = {key.value, made if isinstance(made, Hashable) else key.value}
                if forms & seen:
                    problem = f'the key "{key.value}" is given twice'
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen |= forms
        return super().construct_mapping(node, deep)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Settings are what JSON can hold, so a date stays the text that it is."""
        kind = node.tag.removeprefix("tag:yaml.org,2002:")
        if kind in ("timestamp", "value"):
            return self.construct_yaml_str(node)
        is_long = kind in ("int", "float") and len(node.value) > _LONGEST_NUMBER
        if kind in ("map", "seq", "str", "int", "float", "bool", "null") and not is_long:
            with suppress(ValueError, LookupError, ArithmeticError):
                return super().construct_object(node, deep)
        problem = "a value cannot be read as its type. Put it in quotes, with no !tag"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _require_bounded(text: str | bytes) -> None:
    """Measure the document as its aliases would make it, before anything of it is built."""
    anchors: dict[str | None, tuple[int, int, int]] = {}  # values, characters and height
    unclosed: list[list[Any]] = [[None, 0, 0, 0]]  # anchor, values and characters before, height
    values = characters = 0
    for event in yaml.parse(text, _Loader):
        size = None
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append([event.anchor, values, characters, 0])
            anchors[event.anchor] = (_MOST_VALUES, 0, 0)  # an alias within it would never end
            size = (1, 0, 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, first, start, height = unclosed.pop()
            anchors[anchor] = (values - first, characters - start, height + 1)
            size = (0, 0, height + 1)
        elif isinstance(event, yaml.ScalarEvent):
            size = anchors[event.anchor] = (1, len(event.value), 0)
        elif isinstance(event, yaml.AliasEvent):
            size = anchors.get(event.anchor)
        if size:
            values, characters = values + size[0], characters + size[1]
            unclosed[-1][3] = max(unclosed[-1][3], size[2])
            is_deep = len(unclosed) + size[2] > _DEEPEST
            if is_deep or values > _MOST_VALUES or characters > MOST_YAML_BYTES:
                limit = f"{_DEEPEST} levels" if is_deep else f"{_MOST_VALUES:,} values or 2 MB"
                problem = f"it has over {limit}, counting what its aliases repeat. Simplify it"
                mark: Any = event.start_mark
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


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
    if len(text) > MOST_YAML_BYTES:
        raise InputError(f"{where} is over 2 MB. Put long lists in files of their own.")
    try:
        _require_bounded(text)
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
