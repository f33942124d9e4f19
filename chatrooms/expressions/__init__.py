"""The expression language: parse, check and emit SQL. It is handed a schema and no model.

Emitted SQL never holds ``%``, ``$``, a brace or a line break, so it can go as it is into a
psycopg query or a dollar-quoted function body. Its own aliases start with an underscore.
"""

from chatrooms.expressions import types
from chatrooms.expressions.compiler import (
    assignment,
    column_type,
    compile_column,
    compile_columns,
    compile_condition,
    compile_expression,
    compile_template,
    read_field,
)
from chatrooms.expressions.formats import from_json, to_json, to_text
from chatrooms.expressions.problems import Problem, ProblemError, did_you_mean
from chatrooms.expressions.schema import Column, Group, Rollup, Schema, Table
from chatrooms.expressions.sight import WHOLE_DATA, Sight
from chatrooms.expressions.sql import gathered, items_query, quote
from chatrooms.expressions.sql_functions import run_failure
from chatrooms.expressions.syntax.parser import parse
from chatrooms.expressions.syntax.printer import display, field_text, print_expression, text_literal
from chatrooms.expressions.syntax.templates import display_template
from chatrooms.expressions.values import Compiled, Hop, Scope, Term, Usage, Value

__all__ = [
    "WHOLE_DATA",
    "Column",
    "Compiled",
    "Group",
    "Hop",
    "Problem",
    "ProblemError",
    "Rollup",
    "Schema",
    "Scope",
    "Sight",
    "Table",
    "Term",
    "Usage",
    "Value",
    "assignment",
    "column_type",
    "compile_column",
    "compile_columns",
    "compile_condition",
    "compile_expression",
    "compile_template",
    "did_you_mean",
    "display",
    "display_template",
    "field_text",
    "from_json",
    "gathered",
    "items_query",
    "parse",
    "print_expression",
    "quote",
    "read_field",
    "run_failure",
    "text_literal",
    "to_json",
    "to_text",
    "types",
]
