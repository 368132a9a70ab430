"""HTTP with bounded retries, and errors that hold no credential."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from subtype_assets.errors import InputError, RunError
from subtype_assets.ingest.remote.delivery import without_login, without_secrets

Answer = TypeVar("Answer")

ATTEMPTS = 6
LONGEST_WAIT_SECONDS = 120
TIMEOUT = httpx.Timeout(120, connect=15)


class SourceError(RunError):
    """A source could not be fetched."""


class AbsentError(SourceError):
    """There is no such file. Buckets that cannot be listed say so with 403."""


class TransientError(Exception):
    """A failure that another attempt may get past."""

    def __init__(self, reason: str, wait_seconds: float = 0) -> None:
        super().__init__(reason)
        self.wait_seconds = wait_seconds


def base_url(variable: str, default: str) -> str:
    """A service's address, which a mirror can take over through an environment variable."""
    return (os.environ.get(variable) or default).rstrip("/")


class Web:
    """One fetch's connections, shared by its threads. Setting `cancelled` ends their waits."""

    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.cancelled = threading.Event()
        try:
            self.first_wait = float(os.environ.get("SUBTYPE_RETRY_SECONDS") or 1)
        except ValueError:
            raise InputError("SUBTYPE_RETRY_SECONDS must be a number of seconds.") from None

    def retry(self, url: str, attempt: Callable[[], Answer]) -> Answer:
        """The first answer that `attempt` gives without a `TransientError`."""
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(ATTEMPTS),
            wait=self._wait,
            sleep=self.pause,
            reraise=True,
        )
        try:
            return retrying(attempt)
        except TransientError as error:
            raise SourceError(
                f"{without_secrets(url)} failed {ATTEMPTS} times ({error}). Try again later."
            ) from None

    def pause(self, seconds: float) -> None:
        """Wait, unless the fetch has been given up."""
        if self.cancelled.wait(seconds):
            raise SourceError("The download was stopped.")

    @contextmanager
    def open(self, method: str, url: str, **options: Any) -> Iterator[httpx.Response]:
        """One attempt's response, unread, whose status is no error but for 416."""
        shown = without_secrets(url)
        try:
            address = httpx.URL(url)
            # Passed apart from the address, which httpx writes to its log.
            login = (address.username, address.password) if address.userinfo else None
            with self.client.stream(method, without_login(url), auth=login, **options) as response:
                _check_status(response, shown)
                yield response
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError):
            raise SourceError(f"{shown} is not, or does not lead to, an http(s) URL.") from None
        except httpx.TooManyRedirects:
            raise SourceError(f"{shown} redirects without end. Check the address.") from None
        except httpx.ConnectError as error:
            raise TransientError(f"no connection: {error}") from None
        except httpx.RequestError as error:
            raise TransientError(f"the transfer broke off: {type(error).__name__}") from None

    def ask(self, url: str, read: Callable[[httpx.Response], Answer], query: Any = None) -> Answer:
        """GET, or POST a JSON `query`. A reply that `read` cannot make sense of is asked again."""

        def attempt() -> Answer:
            with self.open("GET" if query is None else "POST", url, json=query) as response:
                response.read()
            try:
                return read(response)
            except (ValueError, LookupError, TypeError):
                raise TransientError("the reply is not in the documented form") from None

        return self.retry(url, attempt)

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        asked = error.wait_seconds if isinstance(error, TransientError) else 0
        return max(asked, self.first_wait * 2 ** (state.attempt_number - 1))


def _check_status(response: httpx.Response, shown: str) -> None:
    code = response.status_code
    status = f"HTTP {code} {httpx.codes.get_reason_phrase(code)}"
    if code in (408, 429) or code >= 500:
        seconds = _retry_after(response.headers.get("Retry-After", ""))
        if seconds > LONGEST_WAIT_SECONDS:
            raise SourceError(f"{shown} gave {status}. Try again in {seconds / 60:.0f} minutes.")
        raise TransientError(status, seconds)
    if code >= 400 and code != 416:
        kind = AbsentError if code in (403, 404, 410) else SourceError
        raise kind(f"{shown} gave {status}. Check the source's name, and that its data are open.")


def _retry_after(header: str) -> float:
    """The header holds seconds or a date."""
    if header.isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return mktime_tz(date) - time.time() if date else 0
