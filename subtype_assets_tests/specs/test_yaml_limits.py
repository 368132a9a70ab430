"""Whatever a YAML file holds, it is read as it stands or refused in a sentence."""

import json
import os
import random
from contextlib import suppress

import pytest
import yaml

from subtype_assets.errors import InputError
from subtype_assets.specs.base import parse_yaml, validate
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.study import parse_study
from subtype_assets_tests.lakes import EXAMPLES


def chain(first, link, length):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n}: &a{n} {link.replace('*', f'*a{n - 1}')}\n" for n in range(1, length)
    )


TOO_MUCH = {
    "nested aliases": chain("[x]", "[*, *, *, *, *, *, *, *, *]", 10),
    "nested merges": chain("{x: 1}", "{<<: [*, *, *, *, *, *, *, *, *]}", 10),
    "a long text, repeated": chain("x" * 100_000, "[*, *, *, *, *, *, *, *, *]", 4),
    "deep by aliases": chain("[x]", "[*]", 200),
    "an alias within itself": "a: &a [*a]",
    "deep": "a: " + "[" * 500_000,
    "many values": "a: [" + "1," * 500_000 + "]",
    "large": "#" * 3_000_000,
}
PIECES = [
    *"[]{}:,-?|>&*!%@`'\"#\t\n\r\0\ufeff\u2028=~", "\n  ", ": ", "- ", "---\n", "<<: ", "&a ", "*a",
    "!!set ", "!!binary ", "!!int ", "!!float ", "!!bool ", "!!map ", "!!seq ", "!!timestamp ",
    "!!omap ", "!!python/name:os.getcwd ", ".nan", "-.inf", "1e999", "0x_", "0o9", "1:2:3",
    "9" * 5000, "2031-13-45", "2031-01-02", "null", "no", "[]", "{}", "{1: 2}", "[[1]]", "{~: ~}",
]  # fmt: skip


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_a_file_that_would_swell_is_refused(kind):
    with pytest.raises(InputError, match=r"s\.yaml.* (30 levels|2 MB|nesting depth)"):
        parse_yaml(TOO_MUCH[kind], "s.yaml")


def test_ordinary_aliases_merges_and_dates_are_read():
    text = "a: &a {x: 1, y: [2]}\nb: {<<: *a, x: 3}\nc: *a\nd: 2031-01-02"
    a = {"x": 1, "y": [2]}
    assert parse_yaml(text, "") == {"a": a, "b": a | {"x": 3}, "c": a, "d": "2031-01-02"}


@pytest.mark.parametrize("keys", ["1: a, 01: b", "yes: a, true: b", "1: a, 1.0: b", "1: a, on: b"])
def test_two_spellings_of_one_key_do_not_override_each_other(keys):
    with pytest.raises(InputError, match="given twice"):
        parse_yaml(f"recode: {{x: {{{keys}}}}}", "")


def mutated(text, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(text) + 1)
        end = at + chance.choice([0, 0, 1, 8])
        if chance.random() < 0.5:  # a whole value
            at = text.find(": ", at) + 2
            end = max(at, text.find("\n", at))
        text = text[:at] + chance.choice(PIECES) + text[end:]
    return text


def test_mutated_example_files_are_read_or_refused():
    chance, read = random.Random(0), 0
    files = sorted(EXAMPLES.glob("*/cohorts/*.yaml")) + sorted(EXAMPLES.glob("*/studies/*.yaml"))
    for _ in range(int(os.environ.get("SUBTYPE_FUZZ", 3000))):
        path = chance.choice(files)
        text = mutated(path.read_text(), chance)
        with suppress(InputError):
            given = parse_yaml(text, "f")
            assert len(given) >= len(yaml.compose(text, yaml.CSafeLoader).value) - text.count("<<")
            is_study = path.parent.name == "studies"
            spec = parse_study(text, "f") if is_study else validate(CohortSpec, given, "f", text)
            json.dumps(spec.model_dump(mode="json"))
            read += 1
    assert read > 100
