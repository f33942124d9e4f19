"""Ranks a large room's tables and commands by the words that they share with the conversation."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

# Chinese and Japanese have no spaces, so each pair of characters stands for a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_CHARACTER_PAIR = re.compile(f"(?=([{_UNSPACED}]{{2}}))")
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+|\d+")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_NAME_WEIGHT = 4


def terms(text: str) -> frozenset[str]:
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold())
    return frozenset([*map(_singular, words), *_CHARACTER_PAIR.findall(text)])


@lru_cache(maxsize=4096)
def name_terms(name: str) -> frozenset[str]:
    """Names outlast a room's snapshot, which each save replaces."""
    return terms(name)


def _singular(word: str) -> str:
    """A stem that singular and plural share: `box(es)`, `invoice(s)`, `category` and `categories`."""
    return word if len(word) < 4 else word.removesuffix("s").removesuffix("e").removesuffix("i").removesuffix("y")


def scores(wanted: frozenset[str], things: Sequence[tuple[frozenset[str], frozenset[str]]]) -> list[float]:
    """Each thing is the terms of its name and of the rest of it. A term that few things have counts for more."""
    matches = [(name & wanted, (rest & wanted) - name) for name, rest in things]
    frequency = Counter(term for in_name, in_rest in matches for term in in_name | in_rest)
    rarity = {term: math.log((len(things) + 1) / count) for term, count in frequency.items()}
    return [
        _NAME_WEIGHT * sum(map(rarity.__getitem__, in_name)) * len(in_name) / max(len(name), 1)
        + sum(map(rarity.__getitem__, in_rest))
        for (in_name, in_rest), (name, _) in zip(matches, things, strict=True)
    ]


def family_sizes(names: Sequence[str]) -> list[int]:
    """For each name, how many share its commonest word, as "Sales 2025" and "Sales 2026" do."""
    words = [name_terms(name) for name in names]
    frequency = Counter(word for name in words for word in name)
    return [max(map(frequency.__getitem__, name), default=1) for name in words]
