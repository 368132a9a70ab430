"""On an array with several probes for a gene, a call does not depend on its company."""

import numpy as np
import pandas as pd

from subtype_assets import Lake
from subtype_assets_tests.lakes import build, edit, write

GENES = [f"GENE{n}" for n in range(60)]


def array(name, subtypes, seed):
    """Which of a gene's two probes is the brighter depends on the subtype."""
    centres = np.random.default_rng(0).normal(8, 1.5, (3, 2 * len(GENES)))
    values = np.random.default_rng(seed).normal(centres[subtypes], 0.4).round(3)
    frame = pd.DataFrame(values.T, columns=[f"{name}-{n:03}" for n in range(len(subtypes))])
    return frame.set_axis(pd.Index([f"{n}_at" for n in frame.index], name="probe")).reset_index()


def test_a_patient_has_one_call_in_any_cohort_and_alone(tmp_path):
    lake, subtypes = Lake(tmp_path), np.arange(45) % 3
    found, later = array("found", subtypes, 1), array("later", subtypes, 2)
    write(lake, "genes.tsv", pd.DataFrame({"probe": found["probe"], "symbol": GENES * 2}))
    for name, table in {"found": found, "later": later}.items():
        write(lake, f"{name}.tsv", table)
        view = {"path": f"../{name}.tsv", "scale": "log2", "genes": "../genes.tsv"}
        write(lake, f"cohorts/{name}.yaml", {"views": {"mrna": view}})
    study = {"discovery": ["found"], "validation": ["later"], "learners": ["kmeans"], "k": 3}
    write(lake, "studies/s.yaml", study | {"seeds": 1})
    build(lake)
    lake.release("s")
    query = "select patient, subtype, confidence from assignments where study = '{}' order by 1"
    together = lake.sql(query.format("s"))
    assert (pd.crosstab(together["subtype"], subtypes).max() == 15).all()

    write(lake, "later.tsv", later.iloc[:, [0, *range(1, 46, 3)]])
    write(lake, "studies/again.yaml", {"release": "s@1", "validation": ["later"]})
    edit(lake, "studies/s.yaml", validation=[])
    build(lake, "again", draws=False)
    one_subtype = lake.sql(query.format("again"))
    pd.testing.assert_frame_equal(one_subtype, together[::3].reset_index(drop=True), atol=1e-6)
    alone = lake.classify("s@1", write(lake, "one.tsv", later.iloc[:, [0, 2]]), like="later")
    assert alone["subtype"][0] == together["subtype"][1]
    assert np.isclose(alone["confidence"][0], together["confidence"][1])
    values = lake.sql("from cohort_matrices where sample = 'later-000' and feature = 'GENE7'")
    assert np.isclose(values["value"][0], later["later-000"][[7, 67]].max())
