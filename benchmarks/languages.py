"""Whether a language is recognised among English posts.

    python -m benchmarks.languages

The other languages are the translated program messages under /usr/share/locale.
"""

import gettext
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.harness import HERE, print_row
from themeatlas.text.languages import find_languages, language_names
from themeatlas.text.sample import Rows
from themeatlas.text.tokens import tokenize

LOCALES = Path("/usr/share/locale")
FOLDERS = {"zh": "zh_CN", "no": "nb"}
MESSAGES, ENGLISH_POSTS = 300, 3000


def messages(code: str) -> list[str]:
    """Some of a language's longer messages, or none if it has too few."""
    found = set()
    for path in sorted((LOCALES / FOLDERS.get(code, code)).glob("*/*.mo")):
        with path.open("rb") as file, suppress(ValueError, IndexError):
            catalog = gettext.GNUTranslations(file)._catalog  # type: ignore[attr-defined]
            found |= {to for source, to in catalog.items() if len(source) > 60 and to != source}
    order = np.random.default_rng(0).permutation(len(found))[:MESSAGES]
    return list(np.array(sorted(found), object)[order]) if len(found) >= MESSAGES else []


def found_in(texts: list[str]) -> set[str]:
    return set(find_languages(Rows.of(tokenize(pa.array(texts))).merged()).codes)


def main() -> None:
    sample = pd.read_csv(HERE.parent / "sample_data" / "hurricane_week.csv.gz").text
    english = [text for text in sample if text.isascii() and " el " not in text][:ENGLISH_POSTS]
    expected = found_in(english)
    others = {code: found for code in language_names() if (found := messages(code))}
    missed, added = [], []
    for code in others.keys() - expected:
        codes = found_in(english + others[code])
        missed += [code] * (code not in codes)
        added += [f"{code}:{other}" for other in codes - expected - {code}]
    print_row(languages=len(others.keys() - expected), missed=sorted(missed), added=sorted(added))


if __name__ == "__main__":
    main()
