"""Errors that are shown to a user as one message, with no traceback.

A message says where, what and what to do next. It may reach logs and the ledger, so it cites
file, row and column, and never a patient's id or a cell's value.
"""

from collections.abc import Iterable
from difflib import get_close_matches


class SubtypeError(Exception):
    """Something that the user can put right. Catching it catches the other errors here.

    Examples
    --------
    >>> try:
    ...     lake.results("lung")
    ... except SubtypeError as error:
    ...     print(type(error).__name__)
    InputError
    """


class InputError(SubtypeError, ValueError):
    """A file, a setting or the data cannot be used as given.

    Examples
    --------
    >>> try:
    ...     lake.study("second", "simulatd")
    ... except InputError as error:
    ...     print(error)
    There is no cohort "simulatd". Did you mean "simulated"?
    """


class Question(InputError):
    """Data that can be read two ways. `subtype add` asks; anything else stops with the message.

    The answer, after `prefix`, is the value of the option of `add` that is named `option`.

    Parameters
    ----------
    message
        What is unclear, and how to settle it.
    option
        The option of `Lake.add` that settles it.
    choices
        The possible answers.
    prefix
        What goes before the answer, in the option's value.

    Examples
    --------
    >>> clinical.assign(os_event=clinical["os_event"] + 1).to_csv("coded_1_and_2.csv")
    >>> try:
    ...     lake.add("second", "mrna.csv", "coded_1_and_2.csv")
    ... except Question as question:
    ...     print(question.option, question.choices)
    event ['1', '2']
    """

    def __init__(
        self, message: str, option: str = "", choices: Iterable[str] = (), prefix: str = ""
    ) -> None:
        super().__init__(message)
        self.option, self.choices, self.prefix = option, list(choices), prefix


class RunError(SubtypeError):
    """Part of a run failed; what was committed before is untouched.

    Examples
    --------
    >>> Path("data_lake/studies/broken.yaml").write_text("discovery: [nowhere]")
    20
    >>> try:
    ...     lake.run("broken")
    ... except RunError as error:
    ...     print('no cohort "nowhere"' in str(error))
    True
    """


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known word or, if none is near, the choices."""
    choices = sorted(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[near[0]]}"?'
    if not choices:
        return "There are none."
    return f"Choose from: {', '.join(choices[:30])}{', ...' if len(choices) > 30 else ''}."
