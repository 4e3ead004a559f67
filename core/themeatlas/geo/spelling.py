"""Place names reduced to what all their spellings share: no case, accents or punctuation."""

import re
import unicodedata

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(f"([^ {_UNSPACED}]+|[{_UNSPACED}])")
"""A word of folded text. In Thai, Lao, Japanese and Chinese each character is one."""

_SHORT = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if unicodedata.category(letter)[0] not in "LMN" or 0xFE00 <= code <= 0xFE0F:
            letter = " "
        elif code < 0x250 or 0x1E00 <= code < 0x1F00:  # only in Latin are marks mere accents
            letter = unicodedata.normalize("NFD", letter)[0]
        return self.setdefault(code, letter.lower()[0])


_FOLDING = _Folding(zip(map(ord, "øØłŁıđĐ"), "oollidd", strict=True))


def fold(text: str) -> str:
    """Character for character, so that offsets still hold."""
    return text.translate(_FOLDING)


def shortened(words: list[str]) -> list[str]:
    return list(map(_SHORT.get, words, words))


def name_key(name: str) -> str:
    """ "Saint-Étienne" and "ST ETIENNE" both give "st etienne"."""
    return " ".join(shortened(WORD.findall(fold(unicodedata.normalize("NFC", name)))))
