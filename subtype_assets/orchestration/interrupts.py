"""Ctrl-C and Dagster's Terminate are one signal each, which must not get lost."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

_INTERRUPTS = (KeyboardInterrupt, dg.DagsterExecutionInterruptedError)
_PAUSE_SECONDS = 0.1


@contextmanager
def repeating_lost_interrupts() -> Iterator[None]:
    """Send again an interrupt that lands in a finaliser or callback, where Python drops it."""
    previous = sys.unraisablehook

    def on_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        if issubclass(dropped.exc_type, _INTERRUPTS):
            threading.Timer(_PAUSE_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        else:
            previous(dropped)

    sys.unraisablehook = on_dropped
    try:
        yield
    finally:
        sys.unraisablehook = previous
