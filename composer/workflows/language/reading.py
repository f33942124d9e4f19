"""Turn a YAML tree into a definition, noting every key and value that has the wrong shape."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from composer.workflows import limits
from composer.workflows.language.definition import Block, OnError, Retry, Role, Step, Workflow
from composer.workflows.language.expressions import Value, parse_template
from composer.workflows.language.problems import Problems, quoted, suggestion
from composer.workflows.language.registry import resolve_alias
from composer.workflows.language.values import as_number, is_true, list_of, range_mistakes
from composer.workflows.language.yaml_tree import YamlNode

WORKFLOW_KEYS = ("name", "description", "roles", "steps", "configuration")
PLUGIN_KEYS = ("event_modules", "event_routes", "extensions")
ROLE_KEYS = (
    *("id", "name", "system_prompt", "provider", "model", "temperature", "max_tokens", "max_tool_rounds"),
    *("max_history_messages", "stream_buffer_capacity", "connectors", *PLUGIN_KEYS),
)
PARAMETERS_ALLOWED_ON_STEP = (
    *("workers", "parallel_count", "count", "vote_step_type", "delimiter", "sub_step_type", "sub_target_role"),
    *("map_step_type", "map_target_role", "reduce_step_type", "reduce_target_role", "reduce_prompt_prefix"),
    *("signal_name", "prompt", "timeout", "timeout_seconds", "duration_ms", "variable", "on_timeout", "on_reject"),
    *("workflow", "lifecycle", "query", "top_k", "facts"),
)
OWN_STEP_KEYS = frozenset(
    {"id", "type", "target_role", "role", "parameters", "next", "branches", "children"}
    | {"retry", "on_error", "timeout_ms"}
)
STEP_KEYS = OWN_STEP_KEYS.union(PARAMETERS_ALLOWED_ON_STEP)
BRANCH_LABEL_KEYS = ("condition", "when", "case", "label", "if")
BRANCH_TARGET_KEYS = ("next", "to", "target", "step")


class Fields:
    """One YAML map. A value of the wrong shape is noted as a problem and read as absent."""

    def __init__(self, node: YamlNode, what: str, allowed: Collection[str] | None, problems: Problems) -> None:
        self.line = node.line
        self.problems = problems
        self.out_of_range: list[str] = []
        self.nodes = node.value if isinstance(node.value, dict) else {}
        if not isinstance(node.value, dict):
            problems.add(node.line, _("{what} must be a map of keys and values").format(what=what))
        for key, value in self.nodes.items():
            if allowed is not None and key not in allowed:
                problems.add(
                    value.line,
                    _("unknown key {key} in {what}{suggestion}").format(
                        key=quoted(key), what=what, suggestion=suggestion(key, allowed)
                    ),
                )

    def node(self, key: str) -> YamlNode | None:
        node = self.nodes.get(key)
        return None if node is None or node.is_null else node

    def text(self, *keys: str) -> str:
        for key in keys:
            if node := self.node(key):
                if isinstance(node.value, str):
                    return node.value
                self.problems.add(node.line, _("{key} must be text, not a list or map").format(key=quoted(key)))
        return ""

    def name(self, *keys: str) -> str:
        name = self.text(*keys).strip()
        if len(name) > limits.NAME_LENGTH:
            self.problems.add(self.line, _("a name may have {limit} characters").format(limit=limits.NAME_LENGTH))
        return name

    def number(self, key: str) -> float | None:
        if not (text := self.text(key)):
            return None
        number = as_number(text)
        if number is None or abs(number) > 2**53:
            self.problems.add(
                self.nodes[key].line, _("'{key}' must be a number, not {text}").format(key=key, text=quoted(text))
            )
            return None
        return float(number)

    def integer(self, key: str, default: int, lowest: int, highest: int = 2**31) -> int:
        number = self.number(key)
        if number is None:
            return default
        self.out_of_range += range_mistakes(key, number, lowest, highest)
        return max(lowest, min(highest, int(number)))

    def choice(self, key: str, *choices: str) -> str:
        chosen = self.text(key).strip().lower() or choices[0]
        if chosen not in choices:
            self.problems.add(
                self.nodes[key].line, _("'{key}' must be one of {names}").format(key=key, names=", ".join(choices))
            )
        return chosen

    def entries(self, key: str) -> list[YamlNode]:
        node = self.node(key)
        if node and not isinstance(node.value, list):
            self.problems.add(node.line, _("'{key}' must be a list").format(key=key))
        return node.value if node and isinstance(node.value, list) else []

    def section(self, key: str, allowed: Collection[str] | None) -> "Fields | None":
        node = self.node(key)
        return Fields(node, f"'{key}'", allowed, self.problems) if node else None


def read_workflow(root: YamlNode, source: str, expanded_size: int, problems: Problems) -> Workflow:
    fields = Fields(root, _("the workflow"), WORKFLOW_KEYS, problems)
    if not isinstance(root.value, dict):
        problems.raise_any()
    roles: dict[str, Role] = {}
    for node in fields.entries("roles"):
        role = read_role(Fields(node, _("a role"), ROLE_KEYS, problems))
        if roles.setdefault(role.id, role) is not role:
            problems.add(role.line, _("the role id {id} is used twice").format(id=quoted(role.id)))
    configuration = fields.section("configuration", ["closed_world_mode"])
    return Workflow(
        name=fields.name("name"),
        description=fields.text("description").strip(),
        closed_world_mode=configuration is not None and is_true(configuration.text("closed_world_mode")),
        roles=roles,
        body=read_block(fields.entries("steps"), problems),
        source=source,
        expanded_size=expanded_size,
    )


def read_role(fields: Fields) -> Role:
    if not (role_id := fields.name("id", "name")):
        fields.problems.add(fields.line, _("a role needs an 'id' or a 'name'"))
    listed = fields.node("connectors")
    if listed and isinstance(listed.value, str):
        connectors = list_of(listed.value)
    else:
        connectors = [node.value for node in fields.entries("connectors") if isinstance(node.value, str)]
    return Role(
        id=role_id,
        name=fields.name("name") or role_id,
        line=fields.line,
        system_prompt=fields.text("system_prompt"),
        provider=fields.name("provider"),
        model=fields.name("model"),
        temperature=fields.number("temperature"),
        max_tokens=fields.integer("max_tokens", 0, 0) or None,
        max_tool_rounds=fields.integer("max_tool_rounds", Role.max_tool_rounds, 0, 100),
        max_history_messages=fields.integer("max_history_messages", Role.max_history_messages, 0),
        connectors=tuple(connectors),
        has_plugins=any(node.value for key in PLUGIN_KEYS if (node := fields.node(key))),
    )


def read_block(nodes: list[YamlNode], problems: Problems) -> Block:
    return Block([read_step(Fields(node, _("a step"), STEP_KEYS, problems)) for node in nodes])


def read_step(fields: Fields) -> Step:
    written = {key: node for key, node in fields.nodes.items() if key not in OWN_STEP_KEYS}
    if parameters := fields.section("parameters", None):
        written |= parameters.nodes
    step = Step(
        id=fields.name("id"),
        type=fields.text("type") or "llm_call",
        role=fields.name("target_role", "role"),
        parameters={key: read_value(node) for key, node in written.items()},
        line=fields.line,
        next=fields.name("next"),
        branches=read_branches(fields),
    )
    if children := fields.entries("children"):
        step.children = read_block(children, fields.problems)
    if timeout := fields.integer("timeout_ms", 0, 0, 600_000):
        step.timeout_ms = max(timeout, 100)
    step.out_of_range = tuple(fields.out_of_range)
    if retry := fields.section("retry", ("max_attempts", "backoff", "delay_ms")):
        step.retry = Retry(
            max_attempts=retry.integer("max_attempts", 3, 1, 10),
            exponential=retry.choice("backoff", "fixed", "exponential") == "exponential",
            delay_ms=retry.integer("delay_ms", 1000, 0, 60_000),
        )
        step.out_of_range += tuple(retry.out_of_range)
    if policy := fields.section("on_error", ("strategy", "fallback_step", "fallback", "default_output")):
        step.on_error = OnError(
            strategy=policy.choice("strategy", "fail", "skip", "fallback"),
            fallback_step=policy.name("fallback_step", "fallback"),
            default_output=policy.text("default_output") if policy.node("default_output") else None,
        )
    return resolve_alias(step)


def read_branches(fields: Fields) -> dict[str, str]:
    node = fields.node("branches")
    if node is None:
        return {}
    if not isinstance(node.value, list):
        targets = Fields(node, "'branches'", None, fields.problems)
        return {key: targets.name(key) for key in targets.nodes}
    entries = [
        Fields(entry, _("a branch"), BRANCH_LABEL_KEYS + BRANCH_TARGET_KEYS, fields.problems) for entry in node.value
    ]
    return {entry.text(*BRANCH_LABEL_KEYS): entry.name(*BRANCH_TARGET_KEYS) for entry in entries}


def read_value(node: YamlNode) -> Value:
    if isinstance(node.value, str):
        return parse_template(node.value)
    if isinstance(node.value, list):
        return [read_value(item) for item in node.value]
    return {key: read_value(item) for key, item in node.value.items()}
