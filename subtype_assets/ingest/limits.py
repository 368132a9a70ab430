"""How much can be read, checked before memory is allocated."""

from pathlib import Path

from subtype_assets.errors import InputError

MAX_SAMPLES = 500_000
MAX_FEATURES = 2_000_000
MAX_ARCHIVE_MEMBERS = 1_000_000
MAX_LINE_BYTES = 64_000_000
MAX_PADDING = 128_000_000  # Excel can end a sheet with a million rows of separators.
MOST_COPIED = 125_000_000  # values; a larger matrix is sorted where it lies

_ALWAYS_AVAILABLE = 64_000_000
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_memory() -> int:
    """Bytes that this process can still take, within its container's limit if it has one."""
    import psutil

    available = psutil.virtual_memory().available
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        available = min(available, int(limit) - psutil.Process().memory_info().rss)
    return int(available)


def require_memory(needed: float, where: str) -> None:
    if needed > _ALWAYS_AVAILABLE and needed > (available := available_memory()):
        raise InputError(
            f"{where}: reading it needs about {needed / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is free. Use fewer features or a larger machine."
        )


def require_shape(samples: int, features: int, where: str) -> None:
    for count, limit, what in (
        (samples, MAX_SAMPLES, "samples"),
        (features, MAX_FEATURES, "features"),
    ):
        if count > limit:
            raise InputError(f"{where}: a view holds at most {limit:,} {what}. Use fewer.")


def require_matrix(rows: int, columns: int, where: str) -> None:
    """Refuse a matrix too large in either orientation."""
    require_shape(min(rows, columns), max(rows, columns), where)
    require_memory(4 * (rows * columns + min(rows * columns, MOST_COPIED)), where)
