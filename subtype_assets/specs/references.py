"""The openly licensed gene sets that a study can name in place of a file."""

import os
from dataclasses import dataclass

RELEASE = "2024.1.Hs"
LICENCE = "CC BY 4.0"

_MSIGDB = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release"


@dataclass(frozen=True)
class Collection:
    """One of MSigDB's. KEGG and BioCarta have terms of their own, and so are not offered."""

    stem: str
    title: str

    @property
    def file(self) -> str:
        return f"{self.stem}.v{RELEASE}.symbols.gmt"

    @property
    def url(self) -> str:
        base = os.environ.get("SUBTYPE_MSIGDB_URL") or _MSIGDB
        return f"{base.rstrip('/')}/{RELEASE}/{self.file}"


COLLECTIONS = {
    "hallmark": Collection("h.all", "hallmarks"),
    "reactome": Collection("c2.cp.reactome", "Reactome pathways"),
    "wikipathways": Collection("c2.cp.wikipathways", "WikiPathways"),
    "go_bp": Collection("c5.go.bp", "Gene Ontology biological processes"),
    "go_mf": Collection("c5.go.mf", "Gene Ontology molecular functions"),
    "go_cc": Collection("c5.go.cc", "Gene Ontology cellular components"),
    "oncogenic": Collection("c6.all", "oncogenic signatures"),
    "mirdb": Collection("c3.mir.mirdb", "miRDB's predicted miRNA targets"),
}
