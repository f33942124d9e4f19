"""The columns that a table's records lead to: their own, and those of the records that they link to."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.grid.conditions import Condition

MOST_LINKS = 4
_MOST_ROUTES = 40


@dataclass(frozen=True)
class Route:
    """A chain of links, and the table at its end."""

    links: tuple[Field, ...]
    sheet: Sheet

    @property
    def prefix(self) -> str:
        return "".join(f"{link.id}." for link in self.links)

    @property
    def name(self) -> str:
        return " › ".join(link.name for link in self.links) or self.sheet.table.name


@dataclass(frozen=True)
class Path:
    route: Route
    field: Field

    @property
    def id(self) -> str:
        """What follows `$row.` in an expression."""
        return self.route.prefix + self.field.id

    @property
    def name(self) -> str:
        return " › ".join(each.name for each in (*self.route.links, self.field))

    def condition(self, operator: str = "", value: str = "") -> Condition:
        return Condition.of(self.route.sheet, self.field, operator, value, self.route.prefix)


def routes_from(start: Sheet) -> Iterator[Route]:
    """The shortest first, through the links that the reader may follow. None uses a link twice."""
    sheets, waiting = {start.table.id: start}, deque([Route((), start)])
    followed: set[tuple[str, int]] = set()
    while waiting:
        route = waiting.popleft()
        yield route
        for link in route.sheet.fields.values():
            if not link.target or len(route.links) == MOST_LINKS or link in route.links:
                continue
            # Tables that all link to each other would give too many, so far links are followed once at each depth.
            if len(route.links) > 1 and (link.id, len(route.links)) in followed:
                continue
            followed.add((link.id, len(route.links)))
            if link.target.id not in sheets:
                sheets[link.target.id] = Sheet.seen_by(start.reader, link.target.id)
            waiting.append(Route((*route.links, link), sheets[link.target.id]))


class Paths(dict[str, Path]):
    """Maps the id of each path to the path."""

    def __init__(self, sheet: Sheet, most_routes: int = _MOST_ROUTES) -> None:
        found = (
            Path(route, field)
            for route in islice(routes_from(sheet), most_routes)
            for field in route.sheet.fields.values()
            if not sheet.reader.is_closed(field.column)
        )
        super().__init__((path.id, path) for path in found)

    def where(self, test: Callable[[Field], bool]) -> list[tuple[str, list[Path]]]:
        """For a menu: each route's name, with its columns that pass the test."""
        kept = (path for path in self.values() if test(path.field))
        parts = (list(paths) for _prefix, paths in groupby(kept, lambda path: path.route.prefix))
        return [(paths[0].route.name, paths) for paths in parts]

    @cached_property
    def every(self) -> list[tuple[str, list[Path]]]:
        return self.where(lambda _field: True)

    @cached_property
    def groupable(self) -> list[tuple[str, list[Path]]]:
        return self.where(can_group_by)

    @cached_property
    def numbers(self) -> list[tuple[str, list[Path]]]:
        return self.where(lambda field: field.kind.is_number)


def can_group_by(field: Field) -> bool:
    return not field.kind.is_list or field.kind.has_options
