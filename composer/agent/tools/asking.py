"""The tool that answers a question. It only checks the query, which is run once the model has had its say."""

from typing import Annotated

from pydantic import Field

from chatrooms.core.schemas import Shape
from chatrooms.tables.charts.schemas import Chart
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.reads.reader import Reader
from composer.agent.tools.base import Context, tool
from composer.agent.tools.drafting import Unquoted, checked_size
from composer.assistant.views import source_view, with_source, without_source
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
    reader, written = Reader(context.access), arguments.query
    if view := source_view(reader, written):
        stored = compile_query(with_source(without_source(written, written), view.query), reader).stored
        answer = Answer(query=without_source(stored, written), view_id=str(view.id))
        if not answer.query:
            answer.title, answer.chart = view.name, view.chart
    else:
        answer = Answer(query=compile_query(written, reader).stored)
    answer.title = arguments.title or answer.title
    answer.chart = answer.chart if arguments.chart == "auto" else arguments.chart
    context.work.checkpoint.entries[-1].items.append(answer)
    return {"shown_to_user": True}
