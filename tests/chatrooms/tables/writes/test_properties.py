"""Laws of the write path, over random programs."""

from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.core.errors import Refusal
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.undo.undoing import undo_run
from tests.support.cast import Cast
from tests.support.tables import Sheet, column
from tests.support.writing import Script, at_once

STEPS = {
    "insert": "INSERT INTO <Nodes> (<Nodes.Key>, <Nodes.N>) VALUES ('k' || a, b);",
    "rename": "UPDATE <Nodes> SET <Nodes.Key> = 'k' || b WHERE id = a;",
    "mix": "UPDATE <Nodes> SET <Nodes.N> = (<Nodes.N> * 3 + b) % 1000 WHERE id <= a;",
    "adopt": "UPDATE <Nodes> SET <Nodes.Parent> = (SELECT max(id) FROM <Nodes> WHERE id <= b) WHERE id = a;",
    "tag": "INSERT INTO <Tags> (<Tags.Node>) SELECT id FROM <Nodes> WHERE id BETWEEN a AND b ORDER BY id;",
    "drop": "DELETE FROM <Tags> WHERE <Tags.Node> = a; DELETE FROM <Nodes> WHERE id = a;",
}
INTERPRETER = Script(
    "FOR op, a, b IN SELECT step->>0, step->1, step->2 FROM jsonb_array_elements(w_inputs->'steps') step LOOP "
    + "".join(f"IF op = '{name}' THEN {sql} END IF;" for name, sql in STEPS.items())
    + " END LOOP;",
    "op text; a integer; b integer;",
    "(SELECT jsonb_build_object('ids', jsonb_agg(id ORDER BY id)) FROM <Nodes>)",
)
steps = st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(1, 8), st.integers(1, 12)), min_size=1, max_size=6)


class World:
    def __init__(self):
        self.cast = Cast()
        columns = [column("Key", unique=True), column("N", "integer"), column("Parent", "link", table="Nodes")]
        self.nodes = Sheet(self.cast, "Nodes", columns)
        self.tags = Sheet(self.cast, "Tags", [column("Node", "link", table="Nodes", required=True)])
        self.nodes.bulk({"Key": f"k{n}", "N": n} for n in range(1, 5))

    def run(self, steps, **options):
        try:
            return INTERPRETER.run(self.cast.owner, {"steps": steps}, **options)
        except Refusal as refusal:
            return refusal.code, refusal.message

    def state(self):
        return self.nodes.records(), self.tags.records()


@settings(max_examples=12)
@given(st.lists(steps, min_size=2, max_size=5))
def test_undoing_runs_from_the_last_restores_every_earlier_state(programs):
    world, done = World(), []
    for program in programs:
        before, result = world.state(), world.run(program)
        if getattr(result, "effects", None):
            done.append((result.run_id, before))
    for run_id, before in reversed(done):
        undo_run(world.cast.owner.access, run_id)
        assert world.state() == before


@settings(max_examples=8)
@given(st.lists(steps, min_size=3, max_size=6))
def test_a_dry_run_equals_the_real_run(programs):
    world = World()
    for program in programs:
        before, dry = world.state(), world.run(program, dry_run=True)
        assert world.state() == before
        real = world.run(program)
        assert dry == (real if isinstance(real, tuple) else real.model_copy(update={"run_id": None}))


mixes = st.lists(st.tuples(st.sampled_from(["mix", "rename", "adopt", "drop"]), st.integers(1, 4), st.integers(1, 9)))
edits = st.tuples(st.integers(1, 4), st.integers(0, 99))


@settings(max_examples=5)
@given(st.lists(mixes, min_size=8, max_size=12), st.lists(edits, min_size=4, max_size=6))
def test_concurrent_runs_and_edits_end_as_the_logs_order_does_one_at_a_time(programs, edits):
    racing, serial = World(), World()
    jobs = [lambda program=program: racing.run(program) for program in programs]
    for index, (record_id, n) in enumerate(edits):
        jobs.insert(2 * index, lambda record_id=record_id, n=n: racing.nodes.patch(record_id, {"N": n}))
    assert not [outcome for outcome in at_once(jobs) if isinstance(outcome, Exception)]
    for run in Run.objects.filter(room_id=racing.cast.room.id, status="succeeded").order_by("number"):
        if run.kind == "command":
            assert serial.run(run.inputs["steps"]).output == run.output
        elif run.kind == "update":
            serial.nodes.patch(run.inputs["record_id"], {"N": run.inputs["values"][racing.nodes.column_ids["N"]]})
    assert racing.state() == serial.state()
