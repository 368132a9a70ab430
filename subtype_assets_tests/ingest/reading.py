"""Small cohorts, written to a folder and read back."""

import numpy as np
import pandas as pd

from subtype_assets.ingest import cohort
from subtype_assets.specs.base import validate
from subtype_assets.specs.cohort import CohortSpec

COUNTS = "gene,S2,S1,S3\nTP53,20,10,30\nEGFR,2000,1000,3000\nKRAS,0,5,7\n"
CLINICAL = "id,age,sex,days,dead\nS1,61.5,F,100,1\nS2,70,M,1250,0\nS3,,F,30,1\n"
OS = {"os": {"time": "days", "event": "dead", "unit": "days"}}


class Cohort:
    def __init__(self, folder, files=None, view=None, **settings):
        for name, content in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        views = {"m": {"path": "m.csv", "scale": "counts"} | (view or {})}
        self.spec = validate(CohortSpec, {"views": views} | settings, "cohort")
        self.locate = folder.joinpath

    def view(self):
        return cohort.read_view(self.spec, "m", self.locate)

    def matrix(self):
        view = self.view()
        return pd.DataFrame(view.values, view.samples, list(view.features["feature"]))

    def samples(self):
        return cohort.read_samples(self.spec, self.locate, {"m": self.view().samples})

    def clinical(self):
        return cohort.read_clinical(self.spec, self.locate).set_index("patient")

    def endpoints(self, notes=None):
        return cohort.read_endpoints(self.spec, self.locate, notes)

    def mutations(self):
        return cohort.read_mutations(self.spec, self.locate)


def assert_same_view(left, right):
    assert list(left.samples) == list(right.samples)
    pd.testing.assert_frame_equal(left.features, right.features)
    assert left.values.dtype == right.values.dtype == np.float32
    assert left.values.tobytes() == right.values.tobytes()
