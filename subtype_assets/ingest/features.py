"""What a feature's name says about it, and what an annotation table adds."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import clean, each, find_column, require_column, to_number

FEATURE_COLUMNS = ("feature", "symbol", "ensembl", "entrez", "biotype", "length")

_SOURCES = {
    "symbol": (
        "symbol", "gene_symbol", "hugo_symbol", "gene_name", "hgnc_symbol", "external_gene_name",
        "feature_name", "genesymbol", "gene", "gene_assignment", "gene_names", "pg.genes", "genes",
        "gene_symbols",
    ),
    "ensembl": ("ensembl", "ensembl_gene_id", "ensembl_id", "gene_ids", "gene_id", "geneid"),
    "entrez": (
        "entrez", "entrez_id", "entrez_gene_id", "entrezid", "entrezgene_id", "gene_id", "geneid",
    ),
    "biotype": ("biotype", "gene_type", "gene_biotype"),
    "length": ("length", "exonic_length", "gene_length", "effective_length"),
}  # fmt: skip
ID_COLUMNS = tuple(name for names in _SOURCES.values() for name in names)
ANNOTATION_COLUMNS = (
    *ID_COLUMNS,
    "feature", "feature_id", "probe", "probe_id", "id_ref", "mirna", "mirna_id", "protein",
    "cpg", "description", "chr", "chromosome", "start", "end", "strand", "cytoband", "locus_id",
    "composite_element_ref", "hybridization_ref", "entity_stable_id", "target_id", "targetid",
    "transcript_id", "transcript_id(s)", "tx", "tracking_id", "effectivelength", "eff_length",
    "chrom", "seqnames", "width", "position", "start_position", "end_position", "gc", "gc_content",
    "protein.group", "protein_ids", "protein_id", "pg.proteingroups", "uniprot", "n.sequences",
    "n.proteotypic.sequences", "peptides", "unique_peptides", "reverse", "potential_contaminant",
    "only_identified_by_site", "basemean", "log2foldchange", "lfcse", "logfc", "aveexpr", "pvalue",
    "p.value", "padj", "adj.p.val", "fdr", "q-value", "gene_title",
)  # fmt: skip

_ENSEMBL = re.compile(r"(ENS[A-Z]*G\d+)(?:\.\d+(?:_\d+)?)?", re.IGNORECASE)
_ENTREZ = re.compile(r"([1-9]\d*)(?:\.0)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(\.\d{3})*")  # Bases are whole, so 1.777 is 1,777.
_PAIR = re.compile(r"([^|]+)\|([^|]+)")
_SUMMARY = re.compile(r"__[a-zA-Z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|.*_PAR_Y")
_DATE = re.compile(r"0?(\d+)-(Mar|Sep|Dec)|\d{4}-(03|09|12)-0?(\d+)", re.IGNORECASE)
_MONTHS = {"mar": "MARCH", "03": "MARCH", "sep": "SEPT", "09": "SEPT", "dec": "DEC", "12": "DEC"}


def parse_name(name: str) -> tuple[str, str | None, str | None, str | None]:
    """A feature's name without its version, and the symbol, Ensembl and Entrez ids in it."""
    if ensembl := _ENSEMBL.fullmatch(name):
        stem = ensembl[1].upper()
        return stem, None, stem, None
    if entrez := _ENTREZ.fullmatch(name):
        return entrez[1], None, None, entrez[1]
    if "|" in name and (pair := _PAIR.fullmatch(name)):
        left, right = parse_name(pair[1]), parse_name(pair[2])
        if not (left[1] and right[1]):
            symbol = left[1] or right[1]
            return name, None if symbol == "?" else symbol, left[2] or right[2], left[3] or right[3]
    return name, name, None, None


def describe_names(names: list[str]) -> pd.DataFrame:
    """A features table from names alone."""
    return _typed(_table(list(map(parse_name, names))))


def usable_name(name: str) -> str | None:
    """A name with a spreadsheet's date undone; None for a summary row or an ambiguous date."""
    if "-" in name and (date := _DATE.fullmatch(name)):
        symbol = _MONTHS[(date[2] or date[3]).lower()] + (date[1] or date[4])
        return None if symbol in ("MARCH1", "MARCH2") else symbol  # Or MARC1 and MARC2.
    return None if "_" in name and _SUMMARY.fullmatch(name) else name


def naming_column(header: list[str]) -> int:
    """The first column, unless that is a gene's length, type or place and another has its id."""
    if not find_column(header[:1], *_SOURCES["length"], *_SOURCES["biotype"], "chr", "strand"):
        return 0
    ids = (*_SOURCES["ensembl"], *_SOURCES["symbol"], *_SOURCES["entrez"], "name")
    return header.index(find_column(header, *ids) or header[0])


def describe(labels: pd.DataFrame, symbol: str | None = None) -> pd.DataFrame:
    """A features table from text whose first column names each row; `feature` may be missing."""
    labels = labels.loc[:, ~labels.columns.duplicated()]
    labels = labels.iloc[:, np.roll(range(labels.shape[1]), -naming_column(list(labels.columns)))]
    given = {}
    for field, names in _SOURCES.items():
        column = symbol if field == "symbol" and symbol else None
        if column := column or find_column(labels.columns[1:], *names):
            given[field] = each(labels[column], partial(_read_cell, _READERS[field]))
            if field == "length" and all(
                map(_GROUPED.fullmatch, labels[column].dropna().astype(str))
            ):
                given[field] = each(labels[column], lambda text: to_number(str(text), ","))
    written = map(_trimmed, labels.iloc[:, 0].astype(object).to_numpy(na_value=""))
    spares = given.get("entrez", repeat(None))
    ids = (usable_name(id) if id else spare for id, spare in zip(written, spares, strict=False))
    table = _table([parse_name(name) if name else (None,) * 4 for name in ids])
    if labels.columns[0] in ("ID_REF", "ID"):  # A numbered probe is not an Entrez id.
        table["entrez"] = None
    for field, values in given.items():
        is_replaced = field not in table or field == "symbol"
        table[field] = values if is_replaced else np.where(pd.isna(values), table[field], values)
    return _typed(table)


def annotate(
    features: pd.DataFrame, cells: pd.DataFrame, symbol: str | None, where: str
) -> pd.DataFrame:
    """Fill in a features table from an annotation, joined on the kind of id that matches most."""
    # A genome's annotation is far longer than a view, so describe only the rows that it names.
    stems = {name.partition(".")[0] for name in features["feature"].tolist()}
    is_named = each(
        cells.iloc[:, naming_column(list(cells))],
        lambda name: name.partition(".")[0] in stems,
        bool,
    )
    if is_named.sum() >= len(features):
        cells = cells[is_named]
    genes = describe(cells, symbol and require_column(cells, symbol, where))
    keys = FEATURE_COLUMNS[:4]
    overlap = {key: len(_distinct(features[key]) & _distinct(genes[key])) for key in keys}
    key = max(keys, key=overlap.__getitem__)
    if not overlap[key]:
        raise InputError(
            f"{where} describes none of the view's {len(features):,} features. "
            "Check that it is their annotation, and the view's `orientation`."
        )
    if not genes[key].is_unique:
        genes = genes.sort_values(["biotype", "feature", "symbol", "length"], key=_coding_first)
    found = (
        genes.dropna(subset=key)
        .drop_duplicates(key)
        .set_index(key, drop=False)
        .reindex(features[key])
    )
    found = found.set_axis(features.index).assign(feature=features["feature"])
    if key == "feature" and not genes["symbol"].equals(genes["feature"]):
        # A probe's name was only standing in for its symbol.
        is_stand_in = features["symbol"].eq(features["feature"]).fillna(False)
        is_probes = not genes["symbol"].eq(genes["feature"]).any()
        features = features.assign(symbol=features["symbol"].mask(is_stand_in & is_probes))
    return _typed(found.fillna(features))


def _distinct(column: pd.Series) -> set[str]:
    return set(column.tolist()) - {pd.NA}


def _coding_first(column: pd.Series) -> pd.Series:
    return column.replace("protein_coding", "") if column.name == "biotype" else column


def _table(parsed: Sequence[tuple[str | None, ...]]) -> pd.DataFrame:
    return pd.DataFrame(parsed, columns=FEATURE_COLUMNS[:4], dtype=object)


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    types = dict.fromkeys(FEATURE_COLUMNS, "string") | {"length": "float64"}
    return table.reindex(columns=FEATURE_COLUMNS).astype(types)


def _read_cell(read: Callable[[str], object], cell: object) -> object:
    return None if (text := clean(cell)) is None else read(text)


def _trimmed(name: object) -> str | None:
    """Feature names are not checked for missing-value words: NaN and Unknown can be names."""
    text = str(name).strip().removesuffix(".0" if isinstance(name, float) else "")
    return None if text in ("", "NA") else text.removesuffix(" 00:00:00")


def _one_symbol(text: str) -> str | None:
    """GEO separates genes with ///, and the fields of a gene assignment with //."""
    if "//" not in text:
        return None if text == "---" else usable_name(text) if "-" in text else text
    genes = [gene.split(" // ") for gene in text.split("///")]
    symbols = {fields[min(1, len(fields) - 1)].strip() for fields in genes}
    return usable_name(symbols.pop()) if len(symbols) == 1 else None


_READERS = {
    "symbol": _one_symbol,
    "ensembl": lambda text: parse_name(text)[2],
    "entrez": lambda text: parse_name(text)[3],
    "biotype": lambda text: re.sub(r"^protein.coding$", "protein_coding", text, flags=re.I),
    "length": lambda text: to_number(text, "."),
}
