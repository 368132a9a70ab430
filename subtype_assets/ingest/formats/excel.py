"""Excel and OpenDocument workbooks."""

import io
import zipfile

import pandas as pd

from subtype_assets.errors import InputError, Question, suggest
from subtype_assets.ingest.cells import clean, find_column
from subtype_assets.ingest.files import File
from subtype_assets.ingest.layout import find_header
from subtype_assets.ingest.limits import require_memory


def read(file: File, sheet: str | None) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    content = io.BytesIO(file.read())
    if zipfile.is_zipfile(content):
        require_memory(4 * sum(i.file_size for i in zipfile.ZipFile(content).infolist()), file.name)
    content.seek(0)
    book = CalamineWorkbook.from_filelike(content)
    names = book.sheet_names
    if sheet and not find_column(names, sheet):
        raise InputError(f'{file.name} has no sheet "{sheet}". {suggest(sheet, names)}')
    if chosen := find_column(names, sheet or "TCGA-CDR"):
        names = [chosen]
    pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    sheets = [page for page in pages if page.height]
    sheets = [page for page in sheets if page.width > 1 and page.height > 1] or sheets[:1]
    if len(sheets) != 1:
        names = [page.name for page in sheets]
        raise Question(
            f"{file.name} has {len(sheets)} sheets with a table ({', '.join(names)}). "
            "Name one with `sheet` (--sheet).",
            "sheet",
            names,
        )
    require_memory(40 * sheets[0].height * sheets[0].width, file.name)
    rows = sheets[0].to_python()
    at = find_header(rows[:40])
    start = (sheets[0].start or (0, 0))[0] + at + 2
    index = range(start, start + len(rows) - at - 1)
    return pd.DataFrame(rows[at + 1 :], index, [clean(c) or "" for c in rows[at]], dtype=object)
