"""Cables as electricians write them: `NYM-J 3x2.5`, `NAYY 4x150 SE`, `NM-B 12/2`, `2.5 T&E`."""

import re
from typing import NamedTuple

_SIZE = r"(?P<size>\d+(?:[.,]\d+)?)"
_CORES_BY_SIZE = re.compile(rf"(?<![\d.,/])(?P<cores>\d) ?(?:c|cores?)? ?[x×*g] ?{_SIZE}(?![\d.,]| ?[x×*+/])")
_CORES_THEN_SIZE = re.compile(rf"(?<![\d.,/])(?P<cores>\d) ?(?:c|cores?) {_SIZE}")
_GAUGE_BY_WIRES = re.compile(r"(?P<size>\d\d?)[/-](?P<insulated>\d)(?!\d)")  # and a bare ground
_SIZE_ALONE = re.compile(_SIZE)
_FAMILIES = {
    r"t ?[&+] ?e|twin ?(?:&|and|\+) ?earth|6242y": "twin_earth",
    r"nm-?b|romex": "nm_b",
    r"thwn(?:-2)?": "thhn",
}
_FLAT = "twin_earth", "nm_b"  # whose presets have two wires and an earth
# Units, the voltage, and the letters for an earth among the cores and for the cores' shape.
_REMARKS = re.compile(r"mm\^?2|\bsq ?mm|awg|#|\d(?:[.,]\d)? ?/ ?\d ?kv|\d+/\d+ ?v\b|-[jo]\b|\b[rs][em]\b|w/g")


class Designation(NamedTuple):
    family: str  # empty if it names none
    size: str  # as in a preset's name, such as `2_5`
    cores: int | None

    @property
    def preset(self) -> str:
        return f"{self.family}_{self.size}"


def read_designation(text: str) -> Designation | None:
    """None without a size, or with one that no preset has, such as that of a thinner neutral."""
    text = text.casefold()
    for signs, family in _FAMILIES.items():
        text = re.sub(signs, f" {family} ", text)
    text = _REMARKS.sub(" ", re.sub(r"(?<=\d)_(?=\d)", ".", text))
    patterns = _CORES_BY_SIZE, _CORES_THEN_SIZE, _GAUGE_BY_WIRES, _SIZE_ALONE
    found = next(filter(None, (pattern.search(text) for pattern in patterns)), None)
    if found is None or re.search(r"\d", rest := text[: found.start()] + " " + text[found.end() :]):
        return None
    family, parts = "_".join(re.findall(r"[^\W_]+", rest)), found.groupdict()
    cores = int(parts["insulated"]) + 1 if "insulated" in parts else int(parts.get("cores", 0)) or None
    if family in _FLAT and (cores := cores or 3) != 3:
        return None
    return Designation(family, f"{float(found['size'].replace(',', '.')):g}".replace(".", "_"), cores)
