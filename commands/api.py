from uuid import UUID

from chatrooms.core.web.rest import Listing, Reply, RoomView, operation
from chatrooms.tables.writes.api.headers import IF_MATCH, expected_version
from chatrooms.tables.writes.schemas import RunResult
from commands.authoring import catalog, descriptions, saving
from commands.execution import inputs, running
from commands.schemas import (
    CommandCreateRequest,
    CommandOut,
    CommandQuery,
    CommandSchemas,
    CommandValidationReport,
    Description,
    Draft,
    Inputs,
    Json,
    LanguageQuery,
    RawCommand,
    RevisionOut,
)


class CommandRoute(RoomView):
    api_keys = False
    writes_room = True


def _tagged(command: CommandOut) -> Reply:
    return Reply(command, headers={"ETag": f'"{command.revision}"'})


class CommandsView(CommandRoute):
    @operation(Listing[CommandOut])
    def get(self, query: CommandQuery) -> Listing[CommandOut]:
        """List the commands that I may run, by name"""
        return catalog.list_commands(self.access, **query.model_dump())

    @operation(CommandOut, status=201, documented_body=CommandCreateRequest)
    def post(self, body: RawCommand) -> Reply:
        """Save a new command"""
        return _tagged(saving.create_command(self.access, body.root))


class CommandView(CommandRoute):
    @operation(CommandOut)
    def get(self, command_id: UUID) -> Reply:
        """Read a command"""
        return _tagged(catalog.get_command(self.access, command_id))

    @operation(CommandOut, headers=IF_MATCH, documented_body=CommandCreateRequest)
    def put(self, command_id: UUID, body: RawCommand) -> Reply:
        """Replace a command, adding a revision"""
        revision = expected_version(self.request)
        return _tagged(saving.replace_command(self.access, command_id, body.root, expected_revision=revision))

    @operation(headers=IF_MATCH)
    def delete(self, command_id: UUID) -> None:
        """Delete a command"""
        saving.delete_command(self.access, command_id, expected_revision=expected_version(self.request))


class ValidateView(CommandRoute):
    writes_room = False

    @operation(CommandValidationReport, documented_body=CommandCreateRequest, writes=False)
    def post(self, body: RawCommand) -> CommandValidationReport:
        """Check a command without saving it"""
        return saving.validate_command(self.access, body.root)


class ExecuteView(CommandRoute):
    @operation(RunResult, also={202: RunResult})
    def post(self, command_id: UUID, body: Inputs, idempotency_key: str | None) -> Reply:
        """Run a command"""
        result = running.execute_command(self.access, command_id, body.inputs, idempotency_key=idempotency_key)
        return Reply(result, status=result.http_status)


class DryRunView(CommandRoute):
    @operation(RunResult, writes=False)
    def post(self, command_id: UUID, body: Inputs) -> RunResult:
        """Run a command and roll it back"""
        return running.dry_run_command(self.access, command_id, body.inputs)


class DraftDryRunView(CommandRoute):
    @operation(RunResult, writes=False)
    def post(self, body: Draft) -> RunResult:
        """Run an unsaved command and roll it back"""
        return running.dry_run_draft(self.access, body.command, body.inputs)


class RevisionsView(CommandRoute):
    @operation(Listing[RevisionOut])
    def get(self, command_id: UUID) -> Listing[RevisionOut]:
        """List a command's revisions, newest first"""
        return Listing(items=catalog.list_revisions(self.access, command_id))


class WordsView(CommandRoute):
    @operation(Description)
    def get(self, command_id: UUID, query: LanguageQuery) -> Description:
        """Read a command in plain words"""
        return descriptions.describe_command(self.access, command_id, query.language)


class SchemaView(CommandRoute):
    @operation(CommandSchemas)
    def get(self, command_id: UUID) -> Json:
        """Read the JSON Schemas of a command's `inputs` and `output`"""
        return {
            "inputs": inputs.inputs_schema(self.access, command_id),
            "output": inputs.output_schema(self.access, command_id),
        }
