"""The Methods paragraph: the sections' sentences, the version, and a citation for each method."""

import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import yaml

from subtype_assets.report.blocks import Section


def methods_of(sections: Sequence[Section]) -> tuple[list[str], list[str]]:
    """The paragraph, as a list of sentences, and the works that it cites.

    A method in works.yaml is cited where it is first named, unless a section has cited it.
    """
    # The report leads with findings; the methods start from the data.
    first = {"Sample checks": 0, "Data": 1, "Network": 2, "Consensus": 3}
    ordered = sorted(sections, key=lambda section: first.get(section.title, len(first)))
    sentences = [f"The analysis used subtype-assets {version('subtype-assets')}."]
    sentences += [text for section in ordered for text in section.methods]
    works = [work for section in sections for work in section.citations]
    known = yaml.load(Path(__file__).with_name("works.yaml").read_bytes(), yaml.CSafeLoader)
    for source, (pattern, work) in known.items():
        is_cited = any(source in text.replace("(", "") for text in sentences)
        if is_cited or _cite(sentences, pattern, source):
            works.append(work)
    return sentences, _distinct(works)


def _cite(sentences: list[str], pattern: str, source: str) -> bool:
    """Put the source after the first mention, within any brackets that are there already."""
    for at, text in enumerate(sentences):
        if found := re.search(rf"\b(?:{pattern})\b", text):
            before, after = text[: found.end()], text[found.end() :]
            if before.count("(") > before.count(")"):
                sentences[at] = f"{before}; {source}{after}"
            elif after.startswith(" ("):
                sentences[at] = f"{before} ({source}; {after[2:]}"
            else:
                sentences[at] = f"{before} ({source}){after}"
            return True
    return False


def _distinct(works: Iterable[str]) -> list[str]:
    """One for each first author and year."""
    by_source = {(work.split()[0], *re.findall(r"\(\d{4}\)", work)): work for work in works}
    return sorted(by_source.values(), key=str.casefold)
