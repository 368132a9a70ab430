"""Errors that are shown to a user as one message, with no traceback.

A message says where, what and what to do next. It may reach logs and the ledger, so it cites
file, row and column, and never a patient's id or a cell's value.
"""

from collections.abc import Iterable
from difflib import get_close_matches


class SubtypeError(Exception):
    """Something that the user can put right."""


class InputError(SubtypeError, ValueError):
    """A file, a setting or the data cannot be used as given."""


class Question(InputError):
    """Data that can be read two ways. `subtype add` asks; anything else stops with the message.

    The answer, after `prefix`, is the value of the option of `add` that is named `option`.
    """

    def __init__(
        self, message: str, option: str = "", choices: Iterable[str] = (), prefix: str = ""
    ) -> None:
        super().__init__(message)
        self.option, self.choices, self.prefix = option, list(choices), prefix


class RunError(SubtypeError):
    """Part of a run failed; what was committed before is untouched."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known word or, if none is near, the choices."""
    choices = sorted(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[near[0]]}"?'
    if not choices:
        return "There are none."
    return f"Choose from: {', '.join(choices[:30])}{', ...' if len(choices) > 30 else ''}."
