"""Users' files as text, and back."""

import logging
import re
from typing import NamedTuple

from bs4 import UnicodeDammit

# Without a byte-order mark, the first that fits. A statistical guess could turn the µ of `5 µF` into another letter.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_BYTE_ORDER_MARK = "\ufeff"

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it warns of an empty file


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes) -> Decoded:
    found = UnicodeDammit(data, user_encodings=_ENCODINGS)
    return Decoded(found.unicode_markup or "", found.original_encoding or "utf-8")


def encode_like(original: bytes, text: str) -> bytes:
    """New text for a file, in its encoding and with its byte-order mark and line ends.

    Raises `UnicodeError` rather than change a byte of a code page that may have been taken for another.
    """
    encoding = decode(original).encoding
    old = original.decode(encoding)
    if not encoding.startswith("utf") and re.findall("[^\0-\x7f]", old) != re.findall("[^\0-\x7f]", text):
        raise UnicodeError
    mark = _BYTE_ORDER_MARK if old.startswith(_BYTE_ORDER_MARK) else ""
    return (mark + text.replace("\n", "\r\n" if "\r\n" in old else "\n")).encode(encoding)
