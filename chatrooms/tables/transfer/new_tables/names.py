"""What the names of columns and tables say about keys, links and labels."""

import re
from typing import NamedTuple

from chatrooms.tables.transfer.files.layout import folded

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_KEY = re.compile(r"(?:^| )(?:id|no|nr|num|number|code|key|ref|sku)$|#$|(?:[編编序代][號号碼码]|[號号]|(?<=[^ -~])id)$")
_NAME = re.compile(r"(?:^| )name$|名稱|名称|姓名|品名|名字")
_TITLE = re.compile(r"(?:^| )(?:title|subject|description)$|標題|主旨")
_ABOVE = re.compile(r"\b(?:reports to|manager|supervisor|boss|parent)\b|主管|上級|上级|上層")
_AMOUNT = re.compile(r"\b(?:qty|quantity|count|units|total|amount|days|level|price|cost|size|rating)\b")
_SHARED_LETTERS = 4


class Words(NamedTuple):
    """A name, with `customerID`, `customer_id` and `Customer ID` all the same."""

    text: str

    @classmethod
    def of(cls, name: str) -> "Words":
        return cls(folded(re.sub(r"[-.]", " ", _CAMEL.sub(" ", name))))

    @property
    def is_key(self) -> bool:
        return bool(_KEY.search(self.text))

    @property
    def label_rank(self) -> int:
        return 2 if _NAME.search(self.text) else 1 if _TITLE.search(self.text) else 0

    @property
    def is_superior(self) -> bool:
        return bool(_ABOVE.search(self.text))

    @property
    def subject(self) -> str:
        """`customer` for customerID, Customer name and Customers. Empty for a bare ID or Name."""
        rest = _NAME.sub("", _KEY.sub("", self.text)).strip()
        return re.sub(r"ies$", "y", rest) if rest.endswith("ies") else re.sub(r"(?<=ss|ch|.x)es$|(?<!s)s$", "", rest)

    def is_about(self, other: "Words") -> bool:
        """As `Billing customer` is about Customers, and 客戶編號 about 客戶資料."""
        own, theirs = self.subject, other.subject
        if not own or not theirs:
            return False
        return f" {own}".endswith(f" {theirs}") or (not own.isascii() and len(own) > 1 and theirs.startswith(own))

    def resembles(self, other: "Words") -> bool:
        """As `shipVia` resembles Shippers."""
        starts = (word for word in self.text.split() if len(word) >= _SHARED_LETTERS)
        return any(map(other.subject.startswith, starts)) and not _AMOUNT.search(self.text)
