"""REDCap's exports, which have a row for each event of a record."""

import pandas as pd

from subtype_assets.ingest.cells import find_column

_OF_THE_ROW = ("redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance")


def merge_events(cells: pd.DataFrame, key: str) -> pd.DataFrame:
    """A row for each record. A field whose value differs between events gets a column for each."""
    naming = [column for name in _OF_THE_ROW if (column := find_column(cells, name))]
    if not naming or cells[key].is_unique:
        return cells
    events = cells[naming].apply(lambda row: "_".join(row.dropna()), axis=1)
    if pd.concat([cells[key], events], axis=1).duplicated().any():
        return cells
    fields = cells.drop(columns=[key, *naming])
    records = fields.groupby(cells[key])
    varies = records.nunique().max() > 1
    by_event = fields.loc[:, varies].set_index([cells[key], events]).unstack()
    by_event.columns = ["_".join(filter(None, names)) for names in by_event.columns]
    table = records.first().loc[:, ~varies].join(by_event.dropna(axis=1, how="all"))
    first_rows = cells.index.to_series().groupby(cells[key]).min()
    table = table.reset_index().set_axis(first_rows[table.index].to_numpy())
    return table.astype(object).where(table.notna(), None)
