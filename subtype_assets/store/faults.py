"""Words for an exception that are safe to keep in the ledger and in Dagster's logs."""

import os
import traceback
from pathlib import Path

from subtype_assets.errors import SubtypeError


def explain(error: Exception) -> str:
    """What went wrong. The text of an unforeseen exception may hold data, so it is left out."""
    if os.environ.get("SUBTYPE_DEBUG"):
        traceback.print_exception(error)
    if isinstance(error, SubtypeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "this machine ran out of memory. Use fewer features, or a larger machine."
    if isinstance(error, OSError) and error.errno:
        return f"{os.strerror(error.errno)}. Put that right and run again; finished steps are kept."
    frames = traceback.extract_tb(error.__traceback__)
    place = [frame for frame in frames if "subtype_assets" in frame.filename][-1]
    return (
        f"unexpected {type(error).__name__} at {Path(place.filename).name}:{place.lineno}. "
        "This is a fault in subtype-assets; SUBTYPE_DEBUG=1 shows the traceback."
    )
