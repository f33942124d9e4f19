"""Run by LangGraph's own interpreter: prints the milliseconds of a model-and-tool step, with checkpoints."""

import statistics
import sys
import time
import uuid

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres import PostgresSaver

database_url, model_url, steps = sys.argv[1], sys.argv[2], int(sys.argv[3])


def note(text: str) -> str:
    """Keep a note."""
    return "kept"


with PostgresSaver.from_conn_string(database_url) as saver:
    saver.setup()
    agent = create_agent(ChatOpenAI(model="scripted", base_url=model_url, api_key="none"), [note], checkpointer=saver)
    taken = []
    for _ in range(12):
        started = time.perf_counter()
        state = agent.invoke({"messages": [("user", "go")]}, {"configurable": {"thread_id": uuid.uuid4().hex}})
        taken.append(time.perf_counter() - started)
        assert len(state["messages"]) == 2 * steps
print(statistics.median(taken[2:]) * 1000 / steps)
