"""Choosing a Dask cluster for a run's fan-out, and connecting to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from subtype_assets.errors import InputError, RunError
from subtype_assets.specs.lake import read_lake
from subtype_assets.store.layout import Layout

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 3


@contextmanager
def fan_out_to(layout: Layout, scheduler: str | None) -> Iterator[None]:
    """Use the cluster at `scheduler`, else SUBTYPE_SCHEDULER, else that of lake.yaml, else none.

    A cluster that cannot serve is refused on entry.
    """
    configured = read_lake(layout.root / "lake.yaml").scheduler
    address = scheduler or os.environ.get("SUBTYPE_SCHEDULER") or configured
    if address in (None, "local"):
        yield
        return
    if not find_spec("distributed"):
        raise InputError(
            'A scheduler is set, and Dask is not installed. Install the extra "dask", or '
            "run with `--scheduler local`."
        )
    from subtype_assets.methods.parallel import using
    from subtype_assets.orchestration.workers import Workers

    with _connect(str(address)) as client, using(Workers(client)):
        yield


def _connect(address: str) -> "Client":
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError:
        raise InputError(
            f'"{address}" is not the address of a Dask scheduler. Write it as tcp://HOST:PORT.'
        ) from None
    except (OSError, RuntimeError, TypeError):  # Dask reports faulty TLS settings as a TypeError.
        raise RunError(
            f"No Dask scheduler answered at {address} within {_CONNECT_SECONDS} seconds. Check the "
            "address and that it is running, or run with `--scheduler local`."
        ) from None
