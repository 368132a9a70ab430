"""Simulated inputs and R's answers to them. `Rscript NAME.R`, in this folder, writes NAME.json."""

import json
from pathlib import Path

import numpy as np


def recorded(name):
    """The arrays of NAME.json, with NaN for R's NA."""
    kept = json.loads(Path(__file__).with_name(f"{name}.json").read_text().replace("null", "NaN"))
    return {key: np.array(values) for key, values in kept.items()}
