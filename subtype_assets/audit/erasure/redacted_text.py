"""The lines of a delimited text without one patient."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pandas as pd

from subtype_assets.audit.people.person import ERASED, Person, form
from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.ids import (
    PATIENT_COLUMNS,
    SAMPLE_COLUMNS,
    barcode_patient,
    canonical,
    id_column,
)
from subtype_assets.ingest.layout import TextLayout
from subtype_assets.ingest.text import split

_SAMPLE_COLUMNS = (*SAMPLE_COLUMNS, "tumor_sample_barcode")
_GEO_ROW, _GEO_NOTE = "!Sample_", ("!Series_", "!series_")
_ROWS_JUDGED = 2000


class CannotRedact(Exception):
    """The patient cannot be taken out of this file with certainty that the rest is unchanged."""


class TextRedactor:
    """An id that can mean nothing else is looked for everywhere; any other only where ids stand.

    Attributes
    ----------
    dropped
        The cells of the rows that were taken out.
    """

    def __init__(self, person: Person, id_columns: Sequence[str]) -> None:
        self.dropped: set[str] = set()
        self._person = person
        self._id_columns = id_columns

    def lines(self, lines: Iterator[str], layout: TextLayout) -> Iterator[str]:
        person, separator, width = self._person, layout.separator, len(layout.header)
        if layout.header[0].startswith(("{", "[", "<")) or separator == " ":
            raise CannotRedact
        keyed = None
        if person.is_searchable:
            columns = {at - width for at, name in enumerate(layout.header) if person.is_in(name)}
        else:
            first = list(islice(lines, layout.header_line + _ROWS_JUDGED))
            columns, keyed = self._places(first[layout.header_line :], layout)
            lines = chain(first, lines)
        if -width in columns:
            raise CannotRedact
        for number, line in enumerate(lines, 1):
            text, is_above = line.rstrip("\r\n"), number < layout.header_line
            is_own = bool(keyed) and number > layout.header_line and self._has(text, layout, keyed)
            if not (text and (columns or is_own or person.is_in(line))):
                yield line
            elif line.startswith(_GEO_NOTE):
                yield person.scrub(line)
            elif is_above and not (columns and line.startswith(_GEO_ROW)):
                raise CannotRedact  # a comment may describe columns by their place, as a GCT's does
            else:
                is_header = number == layout.header_line  # R leaves out its corner cell
                kept = self._kept(text, layout, columns, is_header)
                if is_own or not (is_header or is_above or keyed or self._is_anothers(kept)):
                    self.dropped.update(cell.strip('" ') for cell in text.split(separator))
                else:
                    yield self._scrubbed(separator.join(kept)) + line[len(text) :]

    def _kept(self, text: str, layout: TextLayout, columns: set[int], is_header: bool) -> list[str]:
        cells = text.split(layout.separator)
        is_open = '"' in text and any(cell.count('"') % 2 for cell in cells)
        if text.count('"') % 2 or (columns and is_open):
            raise CannotRedact
        if len(cells) != len(layout.header) and not is_header and not is_open:
            raise CannotRedact
        for at in sorted(at for at in columns if at >= -len(cells)):  # counted from the end
            del cells[at]
        return cells

    def _scrubbed(self, text: str) -> str:
        if not self._person.is_searchable and self._person.is_in(text):
            raise CannotRedact  # it may be a mention, or a measurement
        return self._person.scrub(text)

    def _is_anothers(self, cells: list[str]) -> bool:
        """Whether a row is another patient's, which at most mentions this one."""
        person = self._person
        if not person.is_searchable or not person.is_in("\t".join(cells)):
            return True
        names = [barcode_patient(canonical(cell.strip('" '))) for cell in cells]
        is_other = [form(name) in person.others and not name.isdigit() for name in names]
        is_own = [person.scrub(name) == ERASED != name for name in names]
        if not any(is_other) or is_own[0]:
            return False
        if any(is_own) and not is_other[0]:
            raise CannotRedact  # two people's ids, and no telling which column says whose row it is
        return True

    def _places(
        self, lines: list[str], layout: TextLayout
    ) -> tuple[set[int], tuple[int, frozenset[str]] | None]:
        """The patient's columns; or else the column of ids, and what stands there for them."""
        person, header = self._person, layout.header
        rows = [row for row in split(lines, layout.separator) if len(row) == len(header)]
        table = pd.DataFrame(rows, columns=header).loc[:, ~pd.Index(header).duplicated()]
        samples = person.samples or person.patients

        def are_ids(cells: Sequence[str]) -> bool:
            return 2 * sum(map(person.is_an_id, cells)) > len(cells)

        declared = find_column(header, *self._id_columns)
        for names, ids in ((PATIENT_COLUMNS, person.patients), (_SAMPLE_COLUMNS, samples)):
            column = find_column([declared] if declared else header, *names)
            if column is not None and are_ids(table[column]):
                return set(), (header.index(column), ids)
        column = declared or id_column(table, None, "")
        is_wide, is_long = are_ids(header[1:]), are_ids(table[column])
        if is_wide and not is_long:
            own = (at for at, name in enumerate(header) if at and person.owns(name, samples))
            return {at - len(header) for at in own}, None
        is_ambiguous = samples != person.patients and person.others & set(map(form, person.ids))
        if is_wide or not is_long or is_ambiguous:
            raise CannotRedact
        return set(), (header.index(column), person.ids)

    def _has(self, text: str, layout: TextLayout, keyed: tuple[int, frozenset[str]] | None) -> bool:
        assert keyed
        if text.count('"') % 2:
            raise CannotRedact  # a cell goes on in the next line
        cells = split([text], layout.separator)[0]
        return len(cells) > keyed[0] and self._person.owns(cells[keyed[0]], keyed[1])
