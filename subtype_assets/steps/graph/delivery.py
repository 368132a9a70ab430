"""A cohort with a `source`: its YAML is laid over the description of what was downloaded."""

from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.store.layout import Layout


def with_delivery(layout: Layout, name: str, given: dict[str, Any]) -> dict[str, Any]:
    """The cohort's keys, completed from its last download. The user's own keys win."""
    if not given.get("source"):
        return given
    from subtype_assets.ingest.remote.delivery import current_delivery

    folder = layout.downloads / name
    delivery = current_delivery(folder)
    if not delivery or not delivery.is_of(str(given["source"])):
        raise InputError(f"its source has not been downloaded. Use `subtype run {name} --fetch`.")
    prefix = f"../{folder.relative_to(layout.root).as_posix()}/"
    return _overlaid(_prefixed(delivery.cohort, prefix), given)


def _prefixed(value: Any, prefix: str) -> Any:
    if isinstance(value, dict):
        return {key: _prefixed(item, prefix) for key, item in value.items()}
    is_path = isinstance(value, str) and value.startswith("files/")
    return prefix + value if is_path else value


def _overlaid(delivered: Any, given: Any) -> Any:
    """Blocks merge key by key, and a null removes a key. A bare path counts as a block."""
    if not isinstance(given, dict) or delivered is None:
        return given
    base = delivered if isinstance(delivered, dict) else {"path": delivered}
    merged = base | {key: _overlaid(base.get(key), item) for key, item in given.items()}
    return {key: item for key, item in merged.items() if item is not None}
