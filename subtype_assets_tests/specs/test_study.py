import json

import jsonschema
import pytest
import yaml

from subtype_assets import InputError, Lake
from subtype_assets.specs.study import parse_study, preset_names
from subtype_assets_tests.lakes import EXAMPLES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gide: histology", 'line 2: unknown key "gide". Did you mean "guide"?'),
        ("features: {most_varaible: 5}", 'Did you mean "most_variable"?'),
        ("learners: [kmaens]", 'Did you mean "kmeans"?'),
        ("ensemble: votes", 'Did you mean "vote"?'),
        ("preset: concensus", 'Did you mean "consensus"?'),
        ("k: 1", "line 2, k: Input should be greater than or equal to 2"),
        ("discovery: b", 'the key "discovery" is given twice'),
        ("k: [2", "not valid YAML"),
    ],
)
def test_a_mistake_names_its_place_and_remedy(line, message):
    with pytest.raises(InputError, match=r"^studies/s\.yaml") as error:
        parse_study(f"discovery: a\n{line}", "studies/s.yaml")
    assert message in str(error.value)


def test_shorthands_mean_their_long_forms():
    short = parse_study("discovery: a\nk: 3\nlearners: [snf]\nfeatures: [TP53]", "s")
    long = "discovery: [a]\nk: [3]\nlearners: {snf: {}}\nfeatures: {genes: [TP53]}"
    assert short == parse_study(long, "s")


@pytest.mark.parametrize("preset", sorted(set(preset_names()) - {"tree"}))
def test_a_users_key_replaces_the_presets(preset):
    spec = parse_study(f"preset: {preset}\ndiscovery: a\nlearners: [kmeans]", "s")
    assert list(spec.learners) == ["kmeans"]


@pytest.mark.parametrize(("kind", "folder"), [("cohort", "cohorts"), ("study", "studies")])
def test_the_published_schema_is_current_and_accepts_the_examples(kind, folder):
    published = json.loads((EXAMPLES.parent / "docs" / "schemas" / f"{kind}.json").read_text())
    assert published == Lake.schema(kind), f"subtype schema {kind} > docs/schemas/{kind}.json"
    validator = jsonschema.Draft202012Validator(published)
    examples = [yaml.safe_load(path.read_text()) for path in EXAMPLES.glob(f"*/{folder}/*.yaml")]
    assert examples
    for example in examples:
        validator.validate(example)
        assert not validator.is_valid(example | {"no_such_key": 1})


@pytest.mark.parametrize(
    "line",
    [
        "learners: snf",
        "ensemble: vote",
        "seeds: 3",
        "compare_k: 5",
        "profiles: {ensembles: [vote]}",
    ],
)
def test_a_key_of_the_consensus_means_that_preset_and_is_refused_in_a_tree(line):
    named = parse_study(f"discovery: a\n{line}\npreset: consensus", "s")
    assert parse_study(f"discovery: a\n{line}", "s") == named
    with pytest.raises(InputError, match="no meaning under `preset: tree`"):
        parse_study(f"discovery: a\n{line}\npreset: tree", "s")


def test_the_default_is_a_tree_of_any_k():
    spec = parse_study("discovery: a", "s")
    assert (spec.preset, spec.k, spec.min_subtype_size) == ("tree", list(range(2, 27)), 5)


@pytest.mark.parametrize("preset", preset_names())
def test_a_stored_definition_parses_back_to_the_same_study(preset):
    spec = parse_study(f"preset: {preset}\ndiscovery: a", "s")
    assert parse_study(spec.model_dump_json(), "s").model_dump() == spec.model_dump()
