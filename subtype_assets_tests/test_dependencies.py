"""pyproject.toml declares what is imported, and nothing else."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETTINGS = (ROOT / "pyproject.toml").read_text()
PROJECT = tomllib.loads(SETTINGS)["project"]
OWN = {"subtype_assets", "subtype_assets_tests", "benchmarks"}
PROVIDERS = packages_distributions()


def names(requirements):
    return {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", line)[0]).lower() for line in requirements}


def declared(*extras):
    optional = PROJECT["optional-dependencies"]
    return names([*PROJECT["dependencies"], *(line for e in extras for line in optional[e])])


def imported(folder):
    modules = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    outside = modules - OWN - sys.stdlib_module_names
    return names(PROVIDERS.get(module, [module])[0] for module in outside)


def test_the_product_declares_what_it_imports_and_explains_the_rest():
    explained = names(re.findall(r'"([^"]+)"[],]  # not imported: ', SETTINGS))
    assert imported("subtype_assets") == declared("dask", "postgres") - explained


def test_the_tests_import_only_what_is_declared():
    assert imported("subtype_assets_tests") <= declared("dask", "postgres", "docs", "dev")


def test_the_lock_has_every_declared_library():
    locked = names((ROOT / "requirements.lock").read_text().splitlines())
    assert declared(*PROJECT["optional-dependencies"]) - locked == {PROJECT["name"]}
