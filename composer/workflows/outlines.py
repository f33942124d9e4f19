"""Workflows and step types, described for clients."""

from collections.abc import Iterator

from django.utils import timezone

from chatrooms.core.permissions import RoomAccess
from commands.automation.webhooks.connectors import list_connectors
from composer.workflows import schemas
from composer.workflows.catalog import Registered, list_workflows
from composer.workflows.language.definition import Block, Step
from composer.workflows.language.expressions import as_written
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.registry import STEP_TYPES
from composer.workflows.language.validation import exits

SOURCE_LABELS = {"builtin": "Built in", "file": "Installed", "chatroom": "Saved in the room"}


def catalog_entry(workflow: Registered) -> schemas.CatalogEntry:
    declared = [STEP_TYPES[name] for name in workflow.step_types]
    asks_model = any(kind.asks_model for kind in declared) or {"parallel", "race"} & set(workflow.step_types)
    return schemas.CatalogEntry(
        name=workflow.name,
        description=workflow.description,
        category="llm" if asks_model else "deterministic",
        group=workflow.source,
        group_label=SOURCE_LABELS[workflow.source],
        sort_order=list(SOURCE_LABELS).index(workflow.source),
        source=workflow.source,
        source_label=SOURCE_LABELS[workflow.source],
        requires_llm_provider=bool(asks_model),
        primitives=workflow.step_types,
    )


def step_outline(step: Step) -> schemas.StepOutline:
    return schemas.StepOutline(
        id=step.id,
        type=step.type,
        target_role=step.role,
        parameters=as_written(step.parameters),
        next=step.next,
        branches=step.branches,
        children=[step_outline(child) for child in step.children.steps] if step.children else [],
    )


def edges(block: Block) -> Iterator[schemas.Edge]:
    for step, _ in block.walk():
        for label, target in exits(step):
            yield schemas.Edge(source=step.id, to=target, label=label)
        if step.children:
            yield schemas.Edge(source=step.id, to=step.children.steps[0].id, label="child")


def workflow_detail(registered: Registered) -> schemas.WorkflowDetail:
    workflow = load_workflow(registered.yaml)
    definition = schemas.DefinitionOutline(
        name=workflow.name,
        description=workflow.description,
        closed_world_mode=workflow.closed_world_mode,
        roles=[schemas.RoleOutline.model_validate(role, from_attributes=True) for role in workflow.roles.values()],
        steps=[step_outline(step) for step in workflow.body.steps],
    )
    return schemas.WorkflowDetail(
        catalog=catalog_entry(registered), yaml=workflow.source, definition=definition, edges=list(edges(workflow.body))
    )


def primitives(workflows: list[Registered]) -> list[schemas.Primitive]:
    return [
        schemas.Primitive(
            name=name,
            aliases=list(declared.aliases),
            category=declared.category,
            description=declared.description,
            parameters=[
                schemas.PrimitiveParameter(
                    name=parameter.name,
                    type=parameter.type,
                    required=parameter.required,
                    description=parameter.description,
                    default=parameter.default,
                    enum_values=list(parameter.choices),
                )
                for parameter in declared.parameters.values()
            ],
            example_workflows=[workflow.name for workflow in workflows if name in workflow.step_types][:3],
        )
        for name, declared in sorted(STEP_TYPES.items())
    ]


def capabilities(access: RoomAccess | None) -> schemas.Capabilities:
    workflows = list_workflows(access)
    connectors = list_connectors(access) if access else []
    return schemas.Capabilities(
        generated_at_utc=timezone.now(),
        primitives=primitives(workflows),
        connectors=[schemas.ConnectorOutline.model_validate(found, from_attributes=True) for found in connectors],
        workflows=[catalog_entry(workflow) for workflow in workflows],
    )
