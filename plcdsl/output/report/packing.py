"""The page's data as compact JSON that is safe inside a `script` element."""

import base64
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-(longest // 2) :]}"


def packed(content: Mapping[str, Any], longest_text: int) -> str:
    """An array of floats becomes `{"$": k}`, the k-th of a pool of distinct arrays, each as float32 in base64."""
    pool: dict[bytes, int] = {}

    def pack(value: Any) -> Any:
        if isinstance(value, str):
            return shortened(value, longest_text)
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            with np.errstate(over="ignore"):
                single = value.astype("<f4")
            single[~np.isfinite(single)] = np.nan
            return {"$": pool.setdefault(single.tobytes(), len(pool))}
        if isinstance(value, dict):
            return {key: pack(entry) for key, entry in value.items()}
        if isinstance(value, list | tuple | np.ndarray):
            return [pack(entry) for entry in value]
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float):
            return float(f"{value:.7g}") if math.isfinite(value) else None
        return value

    whole = {"content": pack(dict(content)), "pool": [base64.b64encode(array).decode() for array in pool]}
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
