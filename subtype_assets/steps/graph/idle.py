"""Settings that have no effect, found by trying other values: one that changes no step is idle.

So no list says which keys suit which preset, and a new key is covered as soon as a step takes it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from subtype_assets.audit.plans.plan import PARTICULAR
from subtype_assets.errors import InputError
from subtype_assets.specs.base import Spec
from subtype_assets.specs.study import StudySpec
from subtype_assets.steps.graph.study import StudyGraph

# What says which study this is, and what only the report reads.
_NEVER_IDLE = (
    "preset",
    "discovery",
    "within",
    "release",
    "validation",
    "title",
    "names",
    "figures",
)
_FOR_VALIDATION = ("case_mix", "published", *(StudySpec.model_fields.keys() - PARTICULAR))
_OTHER = "?"


def refuse_idle(
    study: StudyGraph, given: dict[str, Any], plan: Callable[[StudySpec], StudyGraph]
) -> None:
    """`given` is what the study's file says, and `plan` makes the graph of other settings."""
    spared = _NEVER_IDLE + (_FOR_VALIDATION if _awaits_cohorts(study) else ())
    steps, idle = _steps(study), []

    def has_effect(spec: StudySpec) -> bool:
        with suppress(Exception):  # To refuse the other value, something must have read it.
            return _steps(plan(spec)) != steps
        return True

    written = {key: value for key, value in given.items() if key not in spared}
    for path, others in _settings(study.spec, written):
        if not any(map(has_effect, others)):
            idle.append(f"`{': '.join(path)}`")
    if idle:
        kind = "release" if study.spec.release else f"preset: {study.spec.preset}"
        has, it = ("has", "it") if len(idle) == 1 else ("have", "them")
        raise InputError(
            f"{', '.join(idle)} {has} no effect here: with `{kind}`, these cohorts and the other "
            f"settings, no step uses {it}. Remove {it}."
        )


def _awaits_cohorts(study: StudyGraph) -> bool:
    """A pattern may match nothing yet, and a cohort's files may be unreadable for now."""
    match, written = study.catalogue.match, study.spec.validation
    return not all(match([one]) for one in written) or len(study.validation) < len(match(written))


def _steps(study: StudyGraph) -> list[Any]:
    """All but the one that publishes, which records every setting."""
    return [node for node in study.nodes if not node.commits]


def _settings(block: Any, given: Any) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The path of each setting that was written, with copies of the block in which it differs."""
    is_spec = isinstance(block, Spec)
    written = given if isinstance(given, dict) else dict.fromkeys(block.model_fields_set, True)
    for key in (str(key) for key, value in written.items() if value is not None):
        value = getattr(block, key) if is_spec else block[key]
        parts = value.values() if isinstance(value, dict) else [value]
        if written.get(key) == {} and isinstance(value, Spec) and not _may_lack(block, key):
            continue  # an empty block, which says nothing
        if written.get(key) and value and all(isinstance(part, Spec) for part in parts):
            found = list(_settings(value, written[key]))
        else:
            found = [((), _others(value, type(block).model_fields[key] if is_spec else None))]
        for path, others in found:
            changes = [{key: other} for other in others]
            yield (
                (key, *path),
                [block.model_copy(update=c) if is_spec else block | c for c in changes],
            )


def _may_lack(block: Any, key: str) -> bool:
    return isinstance(block, Spec) and type(block).model_fields[key].default is None


def _others(value: Any, field: Any) -> list[Any]:
    """Values to try in a setting's place. They need not be valid."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, 0]
    if isinstance(value, str):
        return [value + _OTHER, *_choices(field.annotation), None]
    if isinstance(value, list):
        is_numbers = value and isinstance(value[0], int | float)
        return [[*value, max(value) + 1 if is_numbers else _OTHER], []]
    return [None] if isinstance(value, Spec) else [{} if value else {_OTHER: {}}]


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]
