"""The ways in which work stops that are no fault of the program."""


class AtlasError(Exception):
    """Something that the user can put right. The message says how, and is shown as it is."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that reports to it."""


EXPECTED = AtlasError, OSError, MemoryError


def explained(error: Exception) -> str:
    """One plain message for any of the `EXPECTED` errors."""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer topics or places, or filter the posts."
    if isinstance(error, OSError):  # such as a full disk
        return f"The workspace cannot be used ({error}). THEMEATLAS_HOME moves it."
    return str(error)


def choose(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise AtlasError(f"The {what} cannot be '{value}'. Use one of: {', '.join(choices)}.")
