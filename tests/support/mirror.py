"""A copy of a room's tables that is kept from the change feed."""

from collections import defaultdict


class Mirror:
    """Applies items, and notes each that does not follow from those before it, as a repeated or missed one makes."""

    def __init__(self):
        self.tables, self.faults = defaultdict(dict), []

    def apply(self, items):
        for item in items:
            records, record_id = self.tables[item["table"]], item["record_id"]
            held = records.pop(record_id, None)
            if held != item["before"] or item["before"] == item["after"]:
                self.faults.append(f"{item} came while the mirror held {held}")
            if item["after"] is not None:
                records[record_id] = item["after"]

    def differences(self, tables):
        """`tables` has each one's values, by its name and the record's id."""
        for name in sorted(tables.keys() | self.tables.keys()):
            real, copied = tables.get(name, {}), self.tables[name]
            for record_id in sorted(real.keys() | copied.keys()):
                if real.get(record_id) != copied.get(record_id):
                    yield f"{name} {record_id} is {real.get(record_id)}, and in the mirror {copied.get(record_id)}"
