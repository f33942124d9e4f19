from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.web.pages.responses import FieldErrors
from chatrooms.core.wording import for_reader


class SourceErrors(FieldErrors):
    """A refusal of the text in an editor with line numbers. The page offers to go to each line that it names."""

    def __init__(self, field: str, refusal: Refusal) -> None:
        faults = (fault for fault in refusal.extra.get("errors", ()) if fault.get("line"))
        self.lines = [
            {
                "line": fault["line"],
                "label": _("Line {number}").format(number=fault["line"]),
                "message": for_reader(fault["message"]),
            }
            for fault in faults
        ]
        listed = "\n".join(_("{place}: {message}").format(place=each["label"], **each) for each in self.lines)
        super().__init__({field: listed or for_reader(refusal.message)})
