"""A study's analysis plan: every setting of it and of its cohorts.

Nothing here lists what belongs to a plan, only what does not, so a new key is locked by default.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, get_args

from pydantic_core import to_jsonable_python

from subtype_assets.audit.plans.definitions import is_private, stored_settings, unplaced, withhold
from subtype_assets.specs.base import Spec
from subtype_assets.specs.study import StudySpec
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import Artefact, Manifest

# Keys that change no figure. The dossier lists an edit of one, but it is no deviation.
LOOKS = frozenset({"title", "names", "figures"})

# Keys that say which study this is, or how discovery is done. A study of a release takes every
# other key from that release.
PARTICULAR = frozenset(
    {"title", "names", "preset", "discovery", "within", "release", "validation", "case_mix"}
    | {"where", "reference", "views", "features", "keep_suspect_samples", "keep_zeros", "correct"}
    | {"learners", "seeds", "ensemble", "k", "compare_k", "min_subtype_size", "reruns", "guide"}
    | {"compare_with", "batch_factors", "gene_sets", "permutations", "categories", "classifier"}
    | {"published", "profiles", "signature", "immune", "drugs", "network", "classes"}
)

# What follows from the keys, and can change without them.
PRIMARY, TESTED, MODEL = "primary endpoint", "primary endpoint in validation", "model"
ROLE, VERSION = "role", "version"


class Setting(NamedTuple):
    """A key, with dots between its levels: the study's, or that of the cohort named."""

    cohort: str
    key: str

    @property
    def block(self) -> str:
        return self.key.partition(".")[0]

    @property
    def leaf(self) -> str:
        return self.key.rpartition(".")[2]


PlanSettings = dict[Setting, Any]


@dataclass(frozen=True)
class Plan:
    """What one commit of a study set out to do. Its conditions may name patients.

    Attributes
    ----------
    cohorts
        The definition of each, those that the study still awaits included.
    versions
        Of the cohorts that were read.
    endpoints
        In order, with the defaults resolved.
    model
        The hash of the study's own model; empty if it validates a release.
    """

    study: str
    definition: dict[str, Any]
    cohorts: dict[str, dict[str, Any]]
    roles: dict[str, str]
    versions: dict[str, int]
    endpoints: list[str]
    model: str

    @classmethod
    def of(cls, commit: Manifest, layout: Layout | None = None) -> Self:
        """With the lake's `layout` its conditions are in full, as a comparison needs them."""
        head, inputs = commit.artefacts[commit.head], commit.edges[commit.head]
        read = {name: commit.artefacts[inputs[f"version/{name}"]] for name in head.params["roles"]}
        own = {key.removeprefix(f"{commit.scope}/"): made for key, made in commit.own.items()}
        if "cohorts" in head.params:
            cohorts, endpoints = stored_settings(layout, head, 1), head.params["endpoints"]
        else:  # a commit of 0.1.0
            cohorts = {name: unplaced(stored_settings(layout, made)) for name, made in read.items()}
            tests = [own[name] for name in ("pooled", "survival") if name in own]
            endpoints = tests[0].params["endpoints"] if tests else []
        versions = {name: made.summary["version"] for name, made in read.items()}
        looks = json.loads(commit.report.params.get("figures", "{}") if commit.report else "{}")
        definition = stored_settings(layout, head) | {"figures": looks}
        settings = definition, cohorts, head.params["roles"]
        return cls.gather(commit.name, *settings, versions, endpoints, own)

    @classmethod
    def gather(
        cls,
        study: str,
        definition: dict[str, Any],
        cohorts: dict[str, Any],
        roles: dict[str, str],
        versions: dict[str, int],
        endpoints: list[str],
        own: Mapping[str, Artefact],
    ) -> Self:
        """From what a committing step is given."""
        cohorts = {scope.removeprefix("cohorts/"): given for scope, given in cohorts.items()}
        roles = dict.fromkeys(cohorts, "validation") | roles
        model = "" if definition["release"] else own["model"].tables["state"].hash
        return cls(study, definition, cohorts, roles, versions, endpoints, model)

    @property
    def release(self) -> str | None:
        """The release that the study validates."""
        return self.definition["release"]

    @property
    def validation(self) -> list[str]:
        return sorted(name for name, role in self.roles.items() if role == "validation")

    @property
    def primary(self) -> str | None:
        """The endpoint of the headline: the first that a validation cohort has, or the first."""
        held = {e for name in self.validation for e in self.cohorts[name].get("endpoints", {})}
        return next((e for e in self.endpoints if e in held), next(iter(self.endpoints), None))

    @cached_property
    def everything(self) -> PlanSettings:
        """Each setting that has a value, and the cohorts' versions."""
        first = next(iter(self.endpoints), None)
        own = {PRIMARY: first, TESTED: None if self.primary == first else self.primary}
        own |= dict(_study_keys(StudySpec, self.definition)) | {MODEL: self.model or None}
        found: PlanSettings = {Setting("", key): value for key, value in own.items()}
        for name, definition in sorted(self.cohorts.items()):
            keys = {ROLE: self.roles[name], VERSION: self.versions.get(name)} | definition
            found |= {Setting(name, key): value for key, value in _leaves(keys)}
        return {setting: value for setting, value in found.items() if value is not None}

    @cached_property
    def settings(self) -> PlanSettings:
        """Those that a release locks. New data are no change of plan."""
        return {
            setting: value
            for setting, value in self.everything.items()
            if setting.block not in ((VERSION,) if setting.cohort else LOOKS)
        }

    def to_json(self) -> dict[str, Any]:
        """For a release's file, which names no patient."""
        return {
            "study": withhold("", {k: v for k, v in self.definition.items() if k not in LOOKS}),
            "endpoints": self.endpoints,
            "cohorts": {name: withhold("", own) for name, own in sorted(self.cohorts.items())},
            "versions": dict(sorted(self.versions.items())),
        }


@dataclass(frozen=True)
class Change:
    """A setting with two values. None stands for none."""

    setting: Setting
    before: Any
    after: Any


def changes(before: PlanSettings, after: PlanSettings) -> list[Change]:
    """A cohort that came or went is one change, of its role."""
    either = {setting.cohort for setting in before} ^ {setting.cohort for setting in after}
    return [
        Change(setting, before.get(setting), after.get(setting))
        for setting in before | after
        if before.get(setting) != after.get(setting)
        and (setting.cohort not in either or setting.key == ROLE)
    ]


def as_text(value: Any) -> str:
    """A setting's value, much as YAML's flow style has it."""
    if isinstance(value, dict) and value:
        parts = (k if v == {} else f"{k}: {_nested(v)}" for k, v in sorted(value.items()))
        return ", ".join(parts)
    if isinstance(value, list) and value:
        return ", ".join(map(_nested, value))
    if value in (None, [], {}):
        return "not set"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _nested(value: Any) -> str:
    return f"({as_text(value)})" if isinstance(value, dict | list) else as_text(value)


def _study_keys(block: type[Spec], given: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A key that did not exist when the definition was stored has its default."""
    fields = block.model_fields
    for key in {**fields, **given}:
        field = fields.get(key)
        value = given.get(key)
        if field and key not in given and not field.is_required():
            value = to_jsonable_python(field.get_default(call_default_factory=True))
        kinds = (field.annotation, *get_args(field.annotation)[:1]) if field else ()
        inner = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Spec)]
        if inner and isinstance(value, dict):
            yield from ((f"{key}.{name}", item) for name, item in _study_keys(inner[0], value))
        else:
            yield key, value


def _leaves(given: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The tables of a list are numbered from 1."""
    for key, value in sorted(given.items()):
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = {str(place): item for place, item in enumerate(value, 1)}
        if isinstance(value, dict) and not is_private(key):
            yield from ((f"{key}.{name}", item) for name, item in _leaves(value))
        else:
            yield key, value
