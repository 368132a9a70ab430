"""The study file: what to discover, in whom, and what to ask of the result."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_serializer,
    model_serializer,
    model_validator,
)

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.registry import ENSEMBLES, LEARNERS, all_learners
from subtype_assets.specs.base import NAME_PATTERN, Spec, listed, parse_yaml, validate
from subtype_assets.specs.figures import Figures
from subtype_assets.specs.network import NetworkSpec
from subtype_assets.specs.profiles import ProfilesSpec
from subtype_assets.specs.published import Published
from subtype_assets.specs.reruns import Reruns
from subtype_assets.specs.signature import Drugs, Immune, SignatureSpec
from subtype_assets.specs.trial import Questionnaire, TrialSpec
from subtype_assets.specs.validation import ClassifierSpec

PRESETS = Path(__file__).with_name("presets")

MAX_K = 26  # a letter for each subtype

_NOT_FOR_TREES = ("learners", "ensemble", "seeds", "compare_k", "signature")
_PROFILES_NOT_FOR_TREES = ("prediction_index", "ensembles")
_LEAST_NODE = 3


def _named_settings(given: Any) -> Any:
    """`kmeans`, `[kmeans, snf]` and `{kmeans: , snf: {...}}` all become names with settings."""
    if isinstance(given, dict):
        return {name: settings or {} for name, settings in given.items()}
    return {str(name): {} for name in listed(given)}


def _feature_block(given: Any) -> Any:
    return {"genes": given} if isinstance(given, str | list) else given


NameList = Annotated[list[str], BeforeValidator(listed)]
Ks = Annotated[list[Annotated[int, Field(ge=2, le=MAX_K)]], BeforeValidator(listed)]
Letter = Annotated[str, Field(pattern="^[A-Z]+$")]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Methods = Annotated[
    dict[Annotated[str, Field(pattern=NAME_PATTERN)], dict[str, Any]],
    BeforeValidator(_named_settings),
]


class ViewFeatures(Spec):
    """Which features of a view the learners see, and on what scale."""

    genes: list[str] | str | None = Field(None, description="Names, or a file that lists them.")
    measured_in: Literal["validation"] | None = Field(
        None, description="Keep only features that every validation cohort measures."
    )
    most_variable: int | None = Field(None, ge=1, description="Keep this many, by variance.")
    cox_p: float | None = Field(
        None, gt=0, le=1, description="Keep those whose Cox p for the primary endpoint is below."
    )
    cox_top: int | None = Field(None, ge=1, description="Keep this many, by Cox p.")
    standardise: bool | None = Field(
        None, description="Give each feature variance 1. Default: views with no common unit."
    )
    variance_share: float | None = Field(
        None, gt=0, le=1, description="Use the principal components that explain this share."
    )


class Features(ViewFeatures):
    per_view: dict[str, ViewFeatures] = Field({}, description="Other settings for single views.")

    @field_serializer("per_view")
    def _dump_what_was_set(self, per_view: dict[str, ViewFeatures]) -> dict[str, Any]:
        """So that a stored definition parses back to the same study."""
        return {view: own.model_dump(exclude_unset=True) for view, own in per_view.items()}

    def of(self, view: str) -> ViewFeatures:
        shared = self.model_dump(exclude={"per_view"})
        own = self.per_view[view].model_dump(exclude_unset=True) if view in self.per_view else {}
        return ViewFeatures.model_construct(**shared | own)


class StudySpec(Spec):
    """A study, with its preset's defaults filled in."""

    title: str | None = Field(None, description="The report's heading. Default: the file's name.")
    preset: str = Field("tree", description="The method: a tree, or that of a published study.")
    names: dict[Letter, Annotated[str, Field(pattern=r"^\S(.{0,38}\S)?$")]] = Field(
        {}, description="A name of up to 40 characters for each subtype's letter."
    )
    discovery: NameList = Field(
        [], description="Cohorts to find subtypes in: NAME, NAME@2 or trial_*."
    )
    within: str | None = Field(
        None, description="Use only the patients of another study's node: STUDY/A, STUDY/A+B."
    )
    classes: str | None = Field(
        None, description="A column of known classes: learn to call them, and discover nothing."
    )
    release: str | None = Field(None, description="Validate STUDY@1 instead of discovering.")
    validation: NameList = Field([], description="Cohorts to assign with the locked model.")
    case_mix: dict[str, Literal["discovery"] | dict[str, NonNegative]] = Field(
        {}, description="By validation cohort: `discovery`, or each subtype's share of it."
    )
    where: str | None = Field(None, description="SQL condition: who discovery uses.")
    reference: NameList = Field([], description="SQL conditions that the controls all meet.")
    views: NameList = Field([], description="Default: all that the discovery cohorts have.")
    features: Annotated[Features, BeforeValidator(_feature_block)] = Field(default_factory=Features)
    keep_suspect_samples: bool = Field(
        False, description="Only flag failed samples and copies, and do not leave them out."
    )
    keep_zeros: bool = Field(False, description="Never read zeros as missing values.")
    correct: bool | None = Field(None, description="Force or forbid batch correction.")
    learners: Methods = Field({}, description="Base learners, for a consensus in place of a tree.")
    seeds: int = Field(3, ge=1, le=100, description="Runs of each stochastic learner.")
    ensemble: Methods = Field({"vote": {}}, description="How the partitions are combined.")
    k: Ks = Field(
        [2, 3, 4, 5, 6, 7, 8],
        description="The number of subtypes, or the candidates. A tree's default is 2 to 26.",
    )
    compare_k: Ks = Field([], description="Further k to compute and show, but never choose.")
    min_subtype_size: int | None = Field(
        None,
        ge=1,
        description="No subtype has fewer patients. Default: 5 in a tree; else 3%, at least 5.",
    )
    seed: int = Field(1, description="Every random choice derives from it.")
    guide: str | None = Field(None, description="A known grouping that may steer the result.")
    compare_with: NameList = Field([], description="Known classes, only compared afterwards.")
    batch_factors: NameList = Field(
        [], description="Technical columns: measured in the batch report, and set aside by a tree."
    )
    endpoints: NameList = Field([], description="The first is primary. Default: all.")
    pool_cohorts: bool = Field(
        False, description="Compare outcomes across the discovery cohorts, and not within each."
    )
    covariates: NameList = Field(
        [], description="What the adjusted Cox model holds beside subtype."
    )
    screen_covariates: bool = Field(
        True, description="Also show a model of the significant covariates alone."
    )
    variables: NameList = Field([], description="Clinical variables to profile. Default: all.")
    gene_sets: NameList = Field(
        [], description="GMT files, or names such as hallmark, reactome and go_bp."
    )
    permutations: int = Field(1000, ge=10, le=100_000, description="Permutations for GSEA.")
    categories: dict[str, NameList] | None = Field(
        None, description="Keywords that put gene sets into each macro-category."
    )
    classifier: ClassifierSpec = Field(default_factory=ClassifierSpec)
    published: dict[Annotated[str, Field(pattern=NAME_PATTERN)], Published] = Field(
        {}, description="Other people's classifiers, by a name for each."
    )
    profiles: ProfilesSpec = Field(default_factory=ProfilesSpec)
    reruns: Reruns = Field(default_factory=Reruns)
    questionnaire: Questionnaire = Field(default_factory=Questionnaire)
    trial: TrialSpec = Field(default_factory=TrialSpec)
    signature: SignatureSpec | None = None
    immune: Immune | None = None
    drugs: Drugs | None = None
    network: NetworkSpec | None = None
    figures: Figures = Field(default_factory=Figures, exclude=True)  # no part of the definition

    @property
    def parent(self) -> str | None:
        """The study that `within` names."""
        return self.within.partition("/")[0] if self.within else None

    @model_serializer(mode="wrap")
    def _dump_what_applies(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that a stored definition parses back to the same study."""
        unused = ("learners", "ensemble", "seeds", "compare_k") if self.preset == "tree" else ()
        return {key: value for key, value in dump(self).items() if key not in unused}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if bool(self.discovery or self.within) == bool(self.release):
            raise ValueError('give the key "discovery", or else "release" to validate a release')
        if self.within is not None and not all(self.within.partition("/")):
            raise ValueError('write "within" as STUDY/NODE, such as lung/A')
        for shares in (own for own in self.case_mix.values() if isinstance(own, dict)):
            if not self.release or not any(shares.values()):
                raise ValueError(
                    '"case_mix" takes shares, not all 0, only beside "release": a refresh may '
                    "change what a letter means. Release this study, and validate the release"
                )
        if self.names and self.signature:
            raise ValueError('"names" has no effect on a signature, whose groups are low and high')
        if self.classes and (self.preset != "labelled" or self.release):
            raise ValueError('"classes" goes with no "release", and no preset but "labelled"')
        if self.names and self.classes:
            raise ValueError('"classes" have their own names. To change one, `recode` the column')
        has_no_learners = self.preset in ("tree", "labelled")
        if not self.k or not (has_no_learners or self.learners or self.signature):
            raise ValueError('"k" and "learners" cannot be empty')
        if has_no_learners and (self.min_subtype_size or 0) < _LEAST_NODE:
            kind = "a tree" if self.preset == "tree" else "a class"
            raise ValueError(f'{kind} needs a "min_subtype_size" of at least {_LEAST_NODE}')
        for name, settings in self.learners.items():
            method = str(settings.get("method", name))
            if "labels" not in settings and method not in LEARNERS and method not in all_learners():
                raise ValueError(f'unknown learner "{method}". {suggest(method, all_learners())}')
        if len(self.ensemble) != 1:
            raise ValueError(f"name one ensemble of {', '.join(ENSEMBLES)}")
        if (name := next(iter(self.ensemble))) not in ENSEMBLES:
            raise ValueError(f'unknown ensemble "{name}". {suggest(name, ENSEMBLES)}')
        return self


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


@cache
def _preset(name: str) -> dict[str, Any]:
    return parse_yaml((PRESETS / f"{name}.yaml").read_bytes(), f"the preset {name}")


def _keys_not_for_trees(given: dict[str, Any]) -> list[str]:
    profiles = given["profiles"] if isinstance(given.get("profiles"), dict) else {}
    keys = [key for key in _NOT_FOR_TREES if key in given]
    return keys + [f"profiles: {key}" for key in _PROFILES_NOT_FOR_TREES if profiles.get(key)]


def parse_study(text: str, where: str) -> StudySpec:
    """A study from its YAML. Its keys replace the preset's; within a block, key by key."""
    given = {key: value for key, value in parse_yaml(text, where).items() if value is not None}
    foreign = _keys_not_for_trees(given)
    default = "labelled" if "classes" in given else "consensus" if foreign else "tree"
    name = str(given.setdefault("preset", default))
    if name == "tree" and foreign:
        raise InputError(
            f"{where}: `{foreign[0]}` has no meaning under `preset: tree`. Remove it, or name "
            f"`preset: {'gene_pairs' if foreign[0] == 'signature' else 'consensus'}`."
        )
    if name not in preset_names():
        raise InputError(f'{where}: unknown preset "{name}". {suggest(name, preset_names())}')
    if "features" in given:
        given["features"] = _feature_block(given["features"])
    merged = _preset(name) | given
    for key, preset in _preset(name).items():
        is_block = isinstance(preset, dict) and key not in ("learners", "ensemble")
        if is_block and isinstance(given.get(key), dict):
            merged[key] = preset | given[key]
    return validate(StudySpec, merged, where, text)
