"""The one error that users see."""


class ClintagError(Exception):
    """A fault in the user's input, told in one line: where, why, and what to do next."""
