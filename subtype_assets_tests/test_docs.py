"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from subtype_assets.cli.main import app
from subtype_assets_tests.lakes import DISEASE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("subtype ")]


def offline(page):
    """Servers, downloads and the real examples have tests of their own."""
    elsewhere = r" ui\b|examples/|gdc:|tcp:| pilot\b"
    return [line for line in commands(page) if not re.search(elsewhere, line)]


def run(line, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {name: value for name, value in os.environ.items() if name != "SUBTYPE_LAKE"}
    done = subprocess.run(
        line, shell=True, cwd=folder, env=env | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{line}\n{done.stderr}"


def write_own_files(folder):
    tumours = DISEASE.batch("mine", 60)
    sets = ("\t".join([name, "simulated", *genes]) for name, genes in DISEASE.gene_sets().items())
    (folder / "sets.gmt").write_text("\n".join(sets))
    tumours.counts.to_csv(folder / "counts.tsv", sep="\t")
    tumours.counts.iloc[:, :2].add_prefix("new-").to_csv(folder / "new_patients.tsv", sep="\t")
    tables = {"genes.tsv": DISEASE.genes, "clinical.tsv": tumours.clinical}
    for name, table in (tables | {"calls.maf": tumours.mutations}).items():
        table.to_csv(folder / name, sep="\t", index=False)


DEMOS = {
    page: re.fullmatch(r"subtype demo ?([\w-]+)?( +#.*)?", lines[0])
    for page in PAGES
    if (lines := offline(page))
}


@pytest.mark.parametrize("page", [p for p in DEMOS if not DEMOS[p]], ids=lambda page: page.stem)
def test_a_pages_commands_run_in_order(page, tmp_path):
    write_own_files(tmp_path)
    for line in offline(page):
        run(line, tmp_path)


@pytest.mark.parametrize("page", [p for p in DEMOS if DEMOS[p]], ids=lambda page: page.stem)
def test_a_pages_commands_run_after_its_demo(page, demo_lake, tmp_path):
    demo_lake(DEMOS[page][1] or "tree", tmp_path / "data_lake")
    for line in offline(page)[1:]:
        run(line, tmp_path)


def test_the_other_commands_parse():
    others = [line for page in PAGES for line in commands(page) if line not in offline(page)]
    assert others
    for line in others:
        command, words = app, shlex.split(line, comments=True)[1:]
        if words[0] == "--lake":
            words = words[2:] + words[:2]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("subtype", words)


def test_every_command_shows_an_example():
    waiting = list(app.commands.values())
    for command in waiting:
        waiting += getattr(command, "commands", {}).values()
        assert hasattr(command, "commands") or "Example: subtype " in command.epilog


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        file, _, anchor = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
