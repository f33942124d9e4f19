"""A workflow laid out as a column of boxes. Jumps ahead run down the right, and jumps back up the left."""

from collections import Counter
from dataclasses import dataclass, field
from unicodedata import east_asian_width

from composer.workflows.language.definition import Step, Workflow
from composer.workflows.outlines import edges
from composer.workflows.pages import labels

MOST_BOXES = 60
MOST_JUMPS = 40
BOX_WIDTH, BOX_HEIGHT, ROW_HEIGHT = 200, 44, 72
FIRST_LANE, LANE_WIDTH, CORNER = 56, 12, 8
TONES = {"human_approval": "warning", "human_input": "warning", "secure_input": "warning", "llm_call": "accent"}
TONES |= dict.fromkeys(("command", "tool_call", "connector_call", "secure_connector_call"), "success")


@dataclass(frozen=True)
class Box:
    y: int
    title: str
    detail: str
    tone: str


@dataclass(frozen=True)
class Arrow:
    path: str
    label: str
    label_x: int
    label_y: int
    anchor: str = "start"


@dataclass
class Side:
    """The rows that each lane beside the boxes already spans."""

    lanes: list[list[range]] = field(default_factory=list)

    def take(self, rows: range) -> int:
        for number, taken in enumerate(self.lanes):
            if all(rows.stop <= other.start or other.stop <= rows.start for other in taken):
                taken.append(rows)
                return number
        self.lanes.append([rows])
        return len(self.lanes) - 1

    @property
    def width(self) -> int:
        return FIRST_LANE + LANE_WIDTH * len(self.lanes) if self.lanes else 4


class Diagram:
    box_width, box_height = BOX_WIDTH, BOX_HEIGHT

    def __init__(self, workflow: Workflow) -> None:
        steps = [step for step, _ in workflow.body.walk()]
        rows = {step.id: row for row, step in enumerate(steps[:MOST_BOXES])}
        self.boxes = [box_of(step, row, workflow) for row, step in enumerate(steps[:MOST_BOXES])]
        self.left_out = len(steps) - len(rows)
        links: dict[tuple[int, int], list[str]] = {}
        for edge in edges(workflow.body):
            if edge.source in rows and edge.to in rows:
                label = str(labels.EDGES.get(edge.label, edge.label))
                links.setdefault((rows[edge.source], rows[edge.to]), []).append(label)
        self.left, self.right = Side(), Side()
        self.leaving: Counter[tuple[int, bool]] = Counter()
        shortest_first = sorted(links, key=lambda link: abs(link[1] - link[0]))[: MOST_BOXES + MOST_JUMPS]
        self.arrows = [self.arrow(*link, ", ".join(filter(None, links[link]))) for link in shortest_first]
        self.width = self.left.width + BOX_WIDTH + self.right.width
        self.height = ROW_HEIGHT * (len(rows) - 1) + BOX_HEIGHT + 8
        self.view_box = f"{-self.left.width} -4 {self.width} {self.height}"

    def arrow(self, start: int, end: int, label: str) -> Arrow:
        if end == start + 1:
            x, y = BOX_WIDTH // 2, start * ROW_HEIGHT + BOX_HEIGHT
            return Arrow(f"M{x} {y}V{end * ROW_HEIGHT - 2}", shortened(label, 16), x + 8, y + 17)
        ahead = end > start
        side, edge, outward = (self.right, BOX_WIDTH, 1) if ahead else (self.left, 0, -1)
        lane = side.take(range(min(start, end), max(start, end) + 1))
        x = edge + outward * (FIRST_LANE + LANE_WIDTH * lane)
        # Several jumps from one box leave one above another, so that each has room for its label.
        y_from = start * ROW_HEIGHT + BOX_HEIGHT - 6 - 12 * (self.leaving[start, ahead] % 3)
        y_to = end * ROW_HEIGHT + 12
        self.leaving[start, ahead] += 1
        bend = CORNER * outward
        out, back = f"H{x - bend}q{bend} 0 {bend} {bend}", f"q0 {bend} {-bend} {bend}H{edge + 2 * outward}"
        path = f"M{edge} {y_from}{out}V{y_to - bend}{back}"
        return Arrow(path, shortened(label, 9), edge + 5 * outward, y_from - 3, "start" if ahead else "end")


def box_of(step: Step, row: int, workflow: Workflow) -> Box:
    named = (step.parameters.get(key) for key in ("command", "tool", "connector", "workflow"))
    subject = next((name for name in named if isinstance(name, str)), "")
    subject = subject or (workflow.roles[step.role].name if step.role else "")
    detail = " · ".join(filter(None, [str(labels.STEP_TYPES[step.type]), subject]))
    return Box(
        row * ROW_HEIGHT, shortened(labels.step_title(step.id), 24), shortened(detail, 31), TONES.get(step.type, "")
    )


def shortened(text: str, columns: int) -> str:
    for position, character in enumerate(text):
        columns -= 2 if east_asian_width(character) in "WF" else 1
        if columns < 0:
            return text[: position - 1] + "…"
    return text
