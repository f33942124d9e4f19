"""Read YAML into a tree whose scalars stay text and whose nodes know their line.

The tree is built from parser events, so depth and alias expansion are refused before they cost anything.
"""

from dataclasses import dataclass
from typing import Any

import yaml
from django.utils.translation import gettext as _

from composer.workflows import limits
from composer.workflows.language.problems import InvalidWorkflow, Problem, quoted

NULL_WORDS = frozenset({"", "~", "null", "Null", "NULL"})


@dataclass(slots=True)
class YamlNode:
    value: "str | list[YamlNode] | dict[str, YamlNode]"
    line: int
    is_null: bool = False


class TreeReader:
    def __init__(self, text: str) -> None:
        self.next_event = yaml.CSafeLoader(text).get_event
        self.anchors: dict[str, tuple[YamlNode, int, int]] = {}
        self.size = 0
        self.deepest = 0

    def document(self) -> YamlNode:
        self.next_event()
        if not isinstance(self.next_event(), yaml.DocumentStartEvent):
            raise refusal(1, _("the workflow is empty"))
        root = self.node(self.next_event(), 0)
        self.next_event()
        after: Any = self.next_event()
        if not isinstance(after, yaml.StreamEndEvent):
            raise refusal(after.start_mark.line + 1, _("a file holds one workflow, but a second document starts here"))
        return root

    def node(self, event: Any, depth: int) -> YamlNode:
        line = event.start_mark.line + 1
        kind = type(event)
        size_before, height = self.size, 0
        if kind is yaml.ScalarEvent:
            if "\0" in event.value:
                raise refusal(line, _("text may not hold a NUL character"))
            self.size += len(event.value) + 1
            node = YamlNode(event.value, line, not event.style and event.value in NULL_WORDS)
        elif kind is yaml.AliasEvent:
            return self.alias(event.anchor, line, depth)
        else:
            self.size += 1
            deepest_outside, self.deepest = self.deepest, 0
            self.descend(depth + 1, line)
            read = self.mapping if kind is yaml.MappingStartEvent else self.sequence
            node = YamlNode(read(depth + 1), line)
            height, self.deepest = self.deepest - depth, max(self.deepest, deepest_outside)
        if event.anchor:
            self.anchors[event.anchor] = (node, self.size - size_before, height)
        return node

    def descend(self, depth: int, line: int) -> None:
        if depth > self.deepest:
            self.deepest = depth
            if depth > limits.YAML_DEPTH:
                raise refusal(
                    line, _("nesting limit exceeded: YAML may be {limit} levels deep").format(limit=limits.YAML_DEPTH)
                )

    def alias(self, anchor: str, line: int, depth: int) -> YamlNode:
        if anchor not in self.anchors:
            raise refusal(line, _("the alias {anchor} names no finished anchor").format(anchor=quoted(anchor)))
        node, size, height = self.anchors[anchor]
        self.size += size
        if self.size > limits.BUNDLE_BYTES:
            raise refusal(line, _("alias limit exceeded: YAML aliases may not expand a bundle past 1 MB"))
        self.descend(depth + height, line)
        return node

    def sequence(self, depth: int) -> list[YamlNode]:
        items = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            items.append(self.node(event, depth))
        return items

    def mapping(self, depth: int) -> dict[str, YamlNode]:
        entries: dict[str, YamlNode] = {}
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            key = self.node(event, depth)
            if not isinstance(key.value, str):
                raise refusal(key.line, _("a key must be text; put quotes around a value that starts with a brace"))
            if key.value in entries:
                raise refusal(key.line, _("the key {value} appears twice").format(value=quoted(key.value)))
            entries[key.value] = value = self.node(self.next_event(), depth)
            value.line = key.line
        return entries


def refusal(line: int, message: str) -> InvalidWorkflow:
    return InvalidWorkflow([Problem(line, message)])


def read_tree(text: str) -> tuple[YamlNode, int]:
    """The root node, and the size of the document with its aliases written out."""
    try:
        reader = TreeReader(text)
        return reader.document(), reader.size
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = " ".join(filter(None, [error.problem, error.context]))
        raise refusal(line, _("YAML syntax error: {cause}").format(cause=cause)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise refusal(line, _("YAML syntax error: {reason}").format(reason=error.reason)) from None
    except UnicodeError:
        raise refusal(1, _("YAML syntax error: the text is not valid Unicode")) from None
