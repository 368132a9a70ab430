"""Whatever code a step can reach is part of its key."""

import subprocess
import sys
from importlib.metadata import version

import pytest

from subtype_assets.errors import InputError
from subtype_assets.store.code import code_of

FILES = {
    "theirs/__init__.py": "",
    "theirs/step.py": "import os, lone as other\nfrom . import near\nfrom .deep.far import x\n",
    "theirs/near.py": 'def later():\n    import shelved\nKNOWN = "theirs.named:Thing"\n',
    "theirs/named.py": "",
    "theirs/unused.py": "",
    "theirs/deep/__init__.py": "",
    "theirs/deep/far.py": "x = 1\n",
    "theirs/templates/page.html": "",
    "lone.py": "",
    "shelved/__init__.py": "",
    "shelved-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: shelf\nVersion: 1\n"
    "Requires-Dist: Under_Neath>=1\n",
    "shelved-1.dist-info/RECORD": "shelved/__init__.py,,\n",
    "under-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: under-neath\nVersion: 1\n",
}
UNREACHED = {"theirs/unused.py", "shelved/__init__.py", "shelved-1.dist-info/RECORD"}


def test_an_edit_changes_the_key_if_and_only_if_the_step_reaches_it(tmp_path):
    def key():
        script = "from subtype_assets.store.code import code_of; print(code_of('theirs.step:f'))"
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    last = key()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text.replace("Version: 1\n", "Version: 2\n") + "\n# edited")
        before, last = last, key()
        assert (last == before) == (name in UNREACHED), name


def test_libraries_are_found_under_any_name_and_through_other_libraries():
    libraries = code_of("subtype_assets.steps.cohorts.parts:view")[1]
    for name in ("pyyaml", "python-calamine", "isal", "h5py", "python-dateutil"):
        assert libraries[name] == version(name)
    assert "dagster" not in libraries


def test_code_that_cannot_be_found_is_an_error():
    with pytest.raises(InputError, match="cannot be found"):
        code_of("subtype_assets.no_such_module:build")
