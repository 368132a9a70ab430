"""Every public name is in the API reference, with a whole docstring and an example that runs."""

import doctest
import inspect
import os
import re
import shutil
from contextlib import chdir
from dataclasses import fields, is_dataclass
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference"
SKIPPED = {"Lake.ui": "It serves until it is interrupted."}


def listed():
    """What the reference's pages show, by short name. Records are read, and never called."""
    found = {}
    for page in sorted({*REFERENCE.glob("*.rst")} - {REFERENCE / "records.rst"}):
        entries = re.findall(r"^\.\. auto\w+:: (\S+)\n( +:members:.*)?", page.read_text(), re.M)
        for path, option in entries:
            owner = resolve_name(path)
            found[owner.__name__] = owner
            members = option and (re.findall(r"\w+", option)[1:] or dir(owner))
            for name in members:
                if not name.startswith("_") and callable(getattr(owner, name)):
                    found[f"{owner.__name__}.{name}"] = getattr(owner, name)
    return found


PUBLIC = listed()


def exported():
    for package in "subtype_assets", "subtype_assets.orchestration":
        yield from resolve_name(package).__all__


def named_in(page):
    """What a page imports, and what it names from a package of methods that it introduces."""
    text = page.read_text()
    for names in re.findall(r"^from subtype_assets\S* import (.*)", text, re.M):
        yield from names.split(", ")
    for package in re.findall(r"`(subtype_assets\.methods[.\w]+)`", text):
        path = ROOT / package.replace(".", "/")
        source = "".join(
            f.read_text() for f in [*path.glob("*.py"), *path.parent.glob(f"{path.name}.py")]
        )
        defined = re.findall(r"^(?:def|class) (\w+)", source, re.M)
        yield from {*re.findall(r"`(\w+)[`(.]", text)} & {*defined}


def sections(name):
    _, *parts = re.split(r"^(\w+)\n-{4,}\n", inspect.cleandoc(PUBLIC[name].__doc__), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def described(section):
    return {
        name for line in re.findall(r"^\w.*(?=\n +\S)", section, re.M) for name in line.split(", ")
    }


def files_in(folder):
    return [(path, sorted(files)) for path, _, files in os.walk(folder)]


def test_the_reference_has_what_the_package_exports_and_the_manual_names():
    named = {name for page in ROOT.glob("docs/**/*.md") for name in named_in(page)}
    assert {"fit_cox", "gsea", "usable_samples"} <= named
    assert {*exported(), *named} - PUBLIC.keys() == set()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_has_parameters_returns_and_an_example(name):
    public, found = PUBLIC[name], sections(name)
    own = described(found.get("Parameters", ""))
    if not inspect.isclass(public):
        signature = inspect.signature(public)
        assert own == signature.parameters.keys() - {"self"}
        assert "Returns" in found or signature.return_annotation is None
    elif hasattr(public, "model_fields"):
        assert own == public.model_fields.keys()
    elif is_dataclass(public):  # whose fields are either settings, or what `fit` learns
        assert {field.name for field in fields(public)} <= own | described(
            found.get("Attributes", "")
        )
    elif inspect.isfunction(public.__init__):
        assert own == inspect.signature(public).parameters.keys()
    if "Examples" not in found:  # a method may share its class's
        owner, _, method = name.partition(".")
        assert method and re.search(rf"\b{method}\(", sections(owner)["Examples"])


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The names that the reference's first page defines, and the folder in which it ran."""
    folder = tmp_path_factory.mktemp("reference")
    names = {name: public for name, public in PUBLIC.items() if "." not in name}
    blocks = re.findall(r"^```python\n(.*?)^```", (REFERENCE / "index.md").read_text(), re.M | re.S)
    with chdir(folder):
        exec("".join(blocks), names)
    return names, folder, shutil.copytree(folder, folder.with_name("reference_as_built"))


@pytest.mark.parametrize("name", [name for name in PUBLIC if "Examples" in sections(name)])
def test_an_example_runs(name, shared):
    names, folder, as_built = shared
    text = sections(name)["Examples"]
    assert ("+SKIP" in text) == (name in SKIPPED)
    if name in SKIPPED:
        pytest.skip(SKIPPED[name])
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    files = files_in(folder)
    with chdir(folder):
        failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    if files_in(folder) != files:
        shutil.rmtree(folder)
        shutil.copytree(as_built, folder)
    assert attempted and not failed
