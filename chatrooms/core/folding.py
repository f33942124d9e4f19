"""Text as a search sees it: letter case, accents, composed forms and widths do not matter.

Python and PostgreSQL fold alike. PostgreSQL needs no extension for it, and the function can be indexed.
A change to it needs a migration that rebuilds the index `messages_by_text`.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from django.db.models import Transform

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and variation selectors. The marks of kana, Thai
# and the scripts of India stay, because they make another letter.
_ACCENTS = (
    r"[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670"
    r"\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f]"
)
# Unicode does not take these letters apart.
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "ς": "σ", "ß": "ss", "æ": "ae", "œ": "oe"}
_LAST_DECOMPOSABLE = 0x2FA1D
_SCREENED_CHARACTERS = 5
_MOST_TELLTALES = 2

_REPLACEMENTS = " ".join(f"x := replace(x, '{letter}', '{plain}');" for letter, plain in _LETTERS.items())
INSTALL_SQL = f"""
CREATE OR REPLACE FUNCTION fold_text(x text) RETURNS text
LANGUAGE plpgsql STRICT IMMUTABLE PARALLEL SAFE COST 20 AS $$
BEGIN
    IF octet_length(x) > length(x) THEN
        x := regexp_replace(normalize(x, NFKD), '{_ACCENTS}', '', 'g');
    END IF;
    IF octet_length(x) = length(x) THEN
        RETURN lower(x COLLATE "C");
    END IF;
    x := lower(normalize(x, NFC));
    {_REPLACEMENTS}
    RETURN x;
END $$
"""


class Folded(Transform):
    """`name__folded__contains="garcia"` finds García."""

    lookup_name = "folded"
    function = "fold_text"
    bilateral = True


def fold(text: str) -> str:
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).lower().translate(str.maketrans(_LETTERS))


def screening_pattern(word: str) -> str:
    """A regular expression that matches every text whose folded form holds this word, and few others.

    PostgreSQL matches it several times as fast as it folds, so a scan folds only the text that passes.
    """
    letters = fold(word)[:_SCREENED_CHARACTERS]
    alone, among_others = _spellings()
    # Some letters do not fold one to one, such as "ß" or a kana with a separate mark. Text that has them must pass.
    parts = {part for letter in letters for part in unicodedata.normalize("NFD", letter)[1:]}
    parts.update(filter(unicodedata.combining, letters))
    doubtful = "".join(among_others.get(each, "") for each in {*letters, *parts})
    doubtful += "".join(part + alone.get(part, "") for part in parts)
    in_order = f"{_ACCENTS}*".join(_any_of(letter + alone.get(letter, "")) for letter in letters)
    return f"{in_order}|{_any_of(doubtful)}" if doubtful else in_order


def telltale_characters(word: str) -> str:
    """A few characters, at least one of which is in any text that contains this word.

    Chinese words usually have such characters. Words in an alphabet seldom do.
    """
    alone, among_others = _spellings()
    whole = (each for each in fold(word) if unicodedata.is_normalized("NFD", each))
    choices = (each + alone.get(each, "") + among_others.get(each, "") for each in whole)
    return min((each for each in choices if len(each) <= _MOST_TELLTALES), key=len, default="")


@cache
def _spellings() -> tuple[dict[str, str], dict[str, str]]:
    """By folded letter: the characters that fold to it alone, and those that fold to several letters with it."""
    alone: dict[str, str] = defaultdict(str)
    among_others: dict[str, str] = defaultdict(str)
    for character in map(chr, range(_LAST_DECOMPOSABLE + 1)):
        if unicodedata.decomposition(character) or character != character.lower() or character in _LETTERS:
            folded = fold(character)
            for letter in folded:
                (alone if len(folded) == 1 else among_others)[letter] += character
    return alone, among_others


def _any_of(characters: str) -> str:
    return f"[{re.escape(''.join(sorted(set(characters))))}]"
