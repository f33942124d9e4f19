"""The tool that answers a question. It only checks the query, which is run once the model has had its say."""

from typing import Annotated

from pydantic import Field

from chatrooms.core.schemas import Shape
from chatrooms.tables.charts.schemas import Chart
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.reads.reader import Reader
from composer.agent.tools.base import Context, tool
from composer.agent.tools.drafting import Unquoted, checked_size
from composer.schemas import Json
from composer.threads.items import Answer


class Question(Shape):
    query: Annotated[Json, Unquoted]
    title: str = Field("", max_length=200)
    chart: Chart = "auto"


@tool()
def ask(context: Context, arguments: Question) -> Json:
    """Show the user a query's result. You do not see it. This ends your turn."""
    checked_size(arguments.query)
    compiled = compile_query(arguments.query, Reader(context.access))
    answer = Answer(query=compiled.stored, title=arguments.title, chart=arguments.chart)
    context.work.checkpoint.entries[-1].items.append(answer)
    return {"shown_to_user": True}
