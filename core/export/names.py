"""Users' names for layers and swatches, as text and as identifiers."""

import re
import unicodedata
from collections.abc import Iterable

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")
_ALLOWED_IN_XML_AND_CSS = (
    (0x30, 0x7A),
    (0xC0, 0x1FFF),
    (0x2C00, 0x2FEF),
    (0x3001, 0xD7FF),
    (0x10000, 0xEFFFF),
)
"""Ranges of code points whose letters and digits may be part of a name in both languages."""


def one_line(name: str) -> str:
    """Without what XML or UTF-8 cannot hold, and with a space for each line break."""
    return _NOT_CHARACTERS.sub("\ufffd", _CONTROLS.sub(" ", name)).strip()


def identifiers(names: Iterable[str], prefix: str) -> list[str]:
    """Distinct SVG ids or CSS names. One that would not start with a letter gets `prefix`."""
    distinct: list[str] = []
    for name in names:
        words = "".join(one if _is_allowed(one) else " " for one in name).split()
        if not words or not words[0][0].isalpha():
            words.insert(0, prefix)
        identifier, copy = "-".join(words), 1
        while identifier in distinct:
            copy += 1
            identifier = "-".join([*words, str(copy)])
        distinct.append(identifier)
    return distinct


def _is_allowed(character: str) -> bool:
    is_in_word = unicodedata.category(character)[0] in "LMN"
    return is_in_word and any(low <= ord(character) <= top for low, top in _ALLOWED_IN_XML_AND_CSS)
