"""Colours that colour-blind readers can tell apart, on a light page or a dark one."""

# Okabe and Ito's, less the yellow and black that one of the two pages would hide, then Paul Tol's.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#AA4499", "#999933")
GREY, INK = "#8A94A0", "#1B2430"


def colour(number: int) -> str:
    """A topic's colour, from its id."""
    return COLOURS[number % len(COLOURS)]


def rgb(code: str) -> list[int]:
    return list(bytes.fromhex(code[1:]))


def faded(code: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*rgb(code), opacity)
