"""One patient's ids, and how to find them in text however they are spelled."""

import html
import json
import re
from dataclasses import dataclass, field
from functools import cached_property

from subtype_assets.ingest.ids import loose_key

ERASED = "erased"
SHORTEST = 5

_SHORTEST_NUMBER = 7
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?")
_JOINT = re.compile(r"[-._ ]")


def form(identifier: str) -> str:
    """What an id shares with its other spellings."""
    return loose_key(identifier).replace("_", ".")


def is_distinctive(identifier: str) -> bool:
    """Whether text that holds it must mean the patient, as 17 or C3 need not."""
    return len(identifier) >= (_SHORTEST_NUMBER if _NUMBER.fullmatch(identifier) else SHORTEST)


@dataclass(frozen=True)
class Person:
    """The spellings of a patient's id and of their samples' ids.

    `others` holds the `form` of other people's ids, which are spared even if they extend these.
    """

    patients: frozenset[str] = frozenset()
    samples: frozenset[str] = frozenset()
    others: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def ids(self) -> frozenset[str]:
        return self.patients | self.samples

    @property
    def is_searchable(self) -> bool:
        """Whether every cell that holds one of the ids is known to be about this patient."""
        return all(
            is_distinctive(i) and not _NUMBER.fullmatch(i) and form(i) not in self.others
            for i in self.ids
        )

    def is_in(self, text: str) -> bool:
        """Whether the text mentions a distinctive id."""
        if not self._may_be_in(text):
            return False
        return any(not self._is_other(found[0]) for found in self._pattern.finditer(text))

    def may_be_a_cell_of(self, text: str) -> bool:
        """As `is_in`, but a whole cell that spells any of the ids counts too."""
        return bool(self._cell.search(text)) or self.is_in(text)

    def owns(self, cell: str, ids: frozenset[str]) -> bool:
        """Whether a cell that is known to hold an id holds one of these."""
        cell = cell.strip('" ')
        return cell in ids or form(cell) in set(map(form, ids)) - self.others

    def is_an_id(self, cell: str) -> bool:
        """Anyone's."""
        spelled = form(cell.strip('" '))
        return spelled in self.others or spelled in self._forms

    def scrub(self, text: str) -> str:
        if not self._may_be_in(text):
            return text
        return self._pattern.sub(lambda f: f[0] if self._is_other(f[0]) else ERASED, text)

    def _may_be_in(self, text: str) -> bool:
        lower = text.lower()
        return any(piece in lower for piece in self._pieces)

    def _is_other(self, found: str) -> bool:
        if found in self.ids:
            return False
        ends = [joint.start() for joint in _JOINT.finditer(found)]
        for start in (found[:end] for end in [len(found), *reversed(ends)]):
            if form(start) in self.others or form(start) in self._forms:
                return form(start) in self.others
        return False

    @cached_property
    def _forms(self) -> set[str]:
        return set(map(form, self.ids))

    @cached_property
    def _spellings(self) -> list[str]:
        ids = list(filter(is_distinctive, self.ids))
        # SQL, CSV and YAML double a quote, and JSON may then hold any of those.
        quoted = [*ids, *(i.replace(quote, quote * 2) for i in ids for quote in "'\"")]
        quoted += [i.replace("'", "'" * 4) for i in ids]
        escaped = [*quoted, *map(html.escape, quoted), *(json.dumps(i)[1:-1] for i in quoted)]
        return sorted({*ids, *escaped, *(re.sub(r"\W", ".", i) for i in ids)}, key=len)[::-1]

    @cached_property
    def _pieces(self) -> set[str]:
        """A part of each id that no respelling changes: a search for it is much the faster."""
        return {max(reversed(_JOINT.split(i.lower())), key=len) for i in self._spellings}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """An id, with the X that R may put before it, and what extends it to an aliquot or file."""
        either = "|".join(map(_loosely, self._spellings))
        return re.compile(
            rf"(?<![a-z0-9])(?:x(?=[0-9]))?(?:{either})(?![a-z0-9])(?:[-._][a-z0-9]+)*", re.I
        )

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        either = "|".join(_loosely(spelling) for spelling in self.ids | self._forms) or "(?!)"
        return re.compile(rf"(?<![\w.-])x?0*(?:{either})(?:\.0)?(?![\w-]|\.[0-9])", re.I)


def _loosely(identifier: str) -> str:
    return _JOINT.pattern.join(map(re.escape, _JOINT.split(identifier)))
