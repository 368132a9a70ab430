"""Group enriched gene sets into a few broad categories, by keywords in their names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

# Model-labelled: a reading aid, not a curated ontology. Specific categories come first.
DEFAULT_RULES = {
    category: keywords.split()
    for category, keywords in {
        "WNT": "wnt catenin",
        "MAPK": "mapk* map_kinase erk* kras ras raf braf jnk p38*",
        "Immune and inflammation": """immun* inflamm* interferon* interleukin* cytokine* chemokine*
            leukocyte* lymphocyte* t_cell b_cell natural_killer macrophage* neutrophil* myeloid
            granulocyte* mast_cell dendritic_cell antigen* complement allograft tnf* il2 il6 nfkb
            nf_kappab tumor_necrosis toll_like defense_response phagocyt* mhc tcr bcr""",
        "Vascular": """angiogen* vascul* blood_vessel endotheli* vegf* coagulation platelet*
            hemostasis artery blood_pressure circulat*""",
        "Migration and matrix": """migration motility chemotaxis taxis locomotion mesenchym*
            extracellular_matrix ecm collagen* integrin* adhesion wound*""",
        "Epithelium": "epitheli* epiderm* keratin* cornif* apical junction* skin surfactant",
        "Proliferation": """proliferat* cell_cycle mitotic mitosis meio* g2m g1 g2 e2f myc spindle
            checkpoint* cell_division nuclear_division cytokinesis chromatid* kinetochore*
            chromosome_segregation s_phase m_phase""",
        "Cell death and stress": """apopto* cell_death necropto* autophag* senescence p53 tp53
            hypoxia stress reactive_oxygen unfolded_protein uv""",
        "DNA and RNA processing": """dna rna mrna rrna trna ncrna splic* transcription* chromatin
            histone* telomer* nucleosome* recombination repair chromosome*""",
        "Protein processing": """translation* ribosom* proteasom* ubiquitin* proteolysis sumoyl*
            protein_folding protein_secretion glycosylation""",
        "Cytoskeleton": "cytoskelet* actin actomyosin microtubule* cilium cili* myogenesis rho",
        "Membrane transport": """transport* transmembrane channel* endocyt* exocyt* vesicle*
            secretion import export efflux slc""",
        "Metabolism": """metaboli* biosynth* catabol* glycolysis oxidative_phosphorylation
            respirat* mitochondri* fatty_acid* lipid* cholesterol adipogenesis peroxisom*
            oxidation* tca""",
        "Other signalling": "signal* estrogen androgen hormone* notch* hedgehog mtor* pi3k tgf*",
        "Development": "development* morphogenesis differentiation spermatogenesis",
    }.items()
}


@dataclass(frozen=True)
class Categories:
    """`dots` has a row per group, category and direction; `unmapped` the sets that fit none."""

    dots: pd.DataFrame
    unmapped: list[str]


def categorise(
    names: Iterable[str], rules: Mapping[str, Sequence[str]] = DEFAULT_RULES
) -> dict[str, str | None]:
    """The first category with a keyword in each name, or None.

    Keywords match whole words, whatever their case and punctuation; a final `*` allows any ending.
    """
    needles = {
        category: [
            f" {_words(keyword)}{'' if keyword.endswith('*') else ' '}"
            for keyword in keywords
            if _words(keyword)
        ]
        for category, keywords in rules.items()
    }
    texts = {name: f" {_words(name)} " for name in names}
    return {
        name: next((c for c, parts in needles.items() if any(p in text for p in parts)), None)
        for name, text in texts.items()
    }


def summarise(
    enrichment: pd.DataFrame,
    rules: Mapping[str, Sequence[str]] = DEFAULT_RULES,
    max_fdr: float = 0.1,
) -> Categories:
    """Reduce a table from `gsea` to its significant categories.

    Parameters
    ----------
    enrichment
        The table.
    rules
        The keywords of each category. The first category that matches a set's name wins.
    max_fdr
        A set is significant below this.

    Returns
    -------
    Categories
        The `dots`, and the sets that fit no category. Each dot counts its significant `sets`, and
        takes `gene_set`, `size`, `nes` and `fdr` from the largest of them.

    Examples
    --------
    >>> dots = summarise(gsea(values, labels, sets), {"Simulated": ["plant*"]}).dots
    >>> dots[["group", "category", "direction"]]
       group   category direction
    0      0  Simulated      down
    1      1  Simulated        up
    """
    found = enrichment[enrichment["fdr"] < max_fdr]
    category = categorise(found["gene_set"].unique(), rules)
    found = found.assign(
        category=found["gene_set"].map(category),
        direction=np.where(found["nes"] >= 0, "up", "down"),
    ).dropna(subset="category")
    keys = ["group", "category", "direction"]
    found = found.assign(sets=found.groupby(keys)["gene_set"].transform("size"))
    largest = found.sort_values(["size", "fdr", "gene_set"], ascending=[False, True, True])
    dots = largest.drop_duplicates(keys).sort_values(keys, ignore_index=True)
    unmapped = sorted(name for name, match in category.items() if match is None)
    return Categories(dots[[*keys, "sets", "gene_set", "size", "nes", "fdr"]], unmapped)


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()
