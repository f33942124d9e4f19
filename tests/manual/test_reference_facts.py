"""The limits, error codes and routes that the reference states are those of the source."""

import re
from importlib import import_module
from pkgutil import iter_modules

from django.conf import settings

from chatrooms.core import errors
from tests.isolation.routes import routes
from tests.manual.pages import DOCS, without_blocks

REFERENCE = sorted([*(DOCS / "reference").glob("*.md"), *(DOCS / "internals").glob("*.md")])
MB = 2**20

# For each page: a module, and phrases of the page in which its names stand for their values.
STATED = {
    "reference/tables": {
        "chatrooms.tables.schemas": [
            "| Columns in a table | {MAX_COLUMNS},",
            "| A name or an option | {MAX_NAME} characters",
            "| Options in a column | {MAX_OPTIONS:,}",
            "and at most {MAX_PAGE:,}.",
        ],
        "chatrooms.tables.changes.columns": ["{MAX_COLUMNS_EVER:,} counting deleted"],
        "chatrooms.tables.schema.column_types.scalars": ["`scale`, 0 to {MAX_SCALE},", "{DECIMAL_DIGITS} digits"],
        "chatrooms.tables.schema.column_types.references": ["{MAX_FILES} in a cell"],
        "chatrooms.tables.schema.formats": ["more than {_LONG_FRACTION} decimal places shows {_SHORT_FRACTION},"],
        "chatrooms.tables.attachments": [
            "{MAX_FILE_MB} MB each",
            "{MAX_UNUSED_FILES:,} files or {MAX_UNUSED_MB:,} MB",
            "after {UNUSED_DAYS} days",
        ],
        "chatrooms.tables.sql": ["{READ_SECONDS} seconds. A page ends with the record that takes it past {READ_MB} MB"],
        "chatrooms.tables.refusals": ["the first {ROWS_NAMED} in `rows`"],
        "chatrooms.tables.reads.index_building": ["over {LARGE_TABLE_ROWS:,} records", "up to {MAX_INDEXES} for"],
        "chatrooms.tables.reads.labels": ["up to {SHOWN_CHARACTERS:,} characters"],
        "chatrooms.tables.reads.paging": ["first {SORTED_CHARACTERS} characters"],
        "chatrooms.tables.results.listing": ["Up to {MAX_SORT_KEYS} columns"],
    },
    "reference/writes": {
        "chatrooms.tables.limits": [
            "up to {BULK_RECORDS:,} items",
            "a list of up to {MAX_KEY_COLUMNS},",
            "first {INLINE_EFFECTS:,} `effects`",
            "Waiting {LOCK_WAIT_SECONDS:g} seconds",
            "over {ROWS_PER_RUN:,} records, or runs for over {RUN_SECONDS:g} seconds",
            "more than {CHAIN_DEPTH} deep",
        ],
        "chatrooms.core.web.idempotency.keys": ["up to {LONGEST_KEY} characters"],
        "chatrooms.core.web.idempotency.answers": ["up to {WAIT_SECONDS:g} seconds", "| {KEPT_DAYS} days |"],
        "chatrooms.tables.writes.runs.listing": ["first {_LISTED_DELIVERIES} `deliveries`"],
        "chatrooms.tables.writes.undo.conflicts": ["up to {_MOST_LISTED} `rows`"],
        "chatrooms.tables.writes.engine.approvers": ["oldest {_PASSED_AT_ONCE} waiting"],
        "chatrooms.tables.writes.edits.bulk": ["over {_ROWS_PREVIEWED_IN_PLACE:,} rows"],
        "chatrooms.jobs.outbox.delivery": ["up to {_BATCH} of a trigger's"],
        "config.settings": ["undone for {COMPOSER_UNDO_DAYS} days"],
    },
    "reference/automation": {
        "commands.automation.schemas": ["Up to {MAX_DAYS}.", "Actions in a trigger | {MAX_ACTIONS} "],
        "commands.automation.formulas": ["Expressions in an action | {MAX_EXPRESSIONS} "],
        "commands.automation.triggers.triggers": ["Triggers in a table | {MAX_TRIGGERS} "],
        "commands.automation.triggers.dates": ["every {SWEEP_SECONDS} seconds", "default is `{USUAL_TIME}`"],
        "commands.automation.schedules.schedules": ["Schedules in a room | {MAX_SCHEDULES} "],
        "commands.automation.webhooks.api_tools": ["API tools in a room | {MAX_TOOLS} "],
        "commands.automation.webhooks.sending": ["within {DELIVERY_SECONDS} seconds"],
        "commands.automation.webhooks.signing": ["next {OVERLAP.days * 24} hours"],
        "commands.automation.messages.notices": ["A notification | {MAX_LENGTH:,} "],
        "commands.automation.messages.rate": [
            "{settings.COMPOSER_MAILS_PER_HOUR} mails an hour",
            "a company {settings.COMPOSER_MAILS_PER_HOUR * ROOMS_AT_FULL_RATE:,}.",
        ],
        "commands.saved_requests": ["{MAX_HEADERS} headers and {MAX_BYTES // 1024} KB"],
        "chatrooms.tables.limits": ["stops after {CHAIN_DEPTH},"],
        "chatrooms.tables.writes.engine.outgoing": ["the first {_SHOWN} that"],
        "chatrooms.jobs.http.client": ["Up to {MAX_REDIRECTS} redirects"],
        "chatrooms.jobs.outbox.attempts": [
            "{len(BACKOFF_SECONDS) + 1} attempts in all",
            "{BACKOFF_SECONDS[0]} s, {BACKOFF_SECONDS[1]} s,",
            "and {BACKOFF_SECONDS[-1] // 3600} h.",
        ],
        "chatrooms.jobs.outbox.delivery": ["up to {_AT_ONCE_IN_A_LANE} from a queue"],
    },
    "reference/expressions": {
        "chatrooms.expressions.limits": [
            "{MAX_CHARACTERS:,} characters, and {MAX_DEPTH} operations",
            "{MAX_EXPANDED_PARTS:,} parts, nested {MAX_EXPANDED_DEPTH} deep",
            "| {MAX_DIGITS} digits",
            "`replace` | {MAX_REPLACED_CHARACTERS:,} ",
            "that it makes | {MAX_VALUE_MB} MB",
            "or message | {MAX_EXPRESSION_MB} MB",
            "one record | {MAX_RECORD_MB} MB",
            "up to {DIVISION_PLACES} places",
        ]
    },
    "reference/queries": {
        "chatrooms.tables.queries.limits": [
            "one another | {DEPTH} ",
            "`group_by` | {GROUPS} ",
            "`select` | {COLUMNS} ",
            "`order_by` | {SORT_KEYS} ",
            "its expressions | {CHARACTERS:,} ",
            "`search` | {SEARCH_CHARACTERS} ",
            "spans | {FILLED_PERIODS:,} ",
            "{INPUTS}, each with up to {INPUT_ITEMS:,} items or {INPUT_CHARACTERS:,} characters",
        ],
        "chatrooms.tables.results.schemas": ["{PAGE_SIZE:,} rows by default, and at most {MAX_PAGE_SIZE:,}."],
        "chatrooms.tables.results.running": ["keeps up to {_KEPT_MB} MB"],
        "chatrooms.tables.sql": ["{READ_SECONDS} seconds and {READ_MB} MB"],
        "chatrooms.tables.transfer.limits": ["{DOWNLOAD_SECONDS} seconds and {DOWNLOAD_MB:,} MB"],
    },
    "reference/import-export": {
        "chatrooms.tables.transfer.limits": [
            "{MAX_TEXT_BYTES // MB} MB, with {MAX_ROW_CHARACTERS // MB} million characters",
            "{MAX_WORKBOOK_BYTES // MB} MB, or {MAX_UNPACKED_BYTES // MB} MB unpacked",
            "{MAX_WORKBOOK_MEMORY // MB} MB of memory and {MAX_WORKBOOK_SECONDS} seconds",
            "Any import | {MAX_ROWS:,} rows",
            "{MAX_CELLS:,} cells",
            "or sheets | {MAX_TABLES},",
            "{SHEET_ROWS - 1:,} records, with {SHEET_CELL_CHARACTERS:,} characters",
            "more than {SHEET_DIGITS} digits",
            "over {SHORT_IMPORT_BYTES // MB} MB or an export of over {SHORT_EXPORT_CELLS:,} cells",
            "{UNFINISHED_TRANSFERS} under way, and their last {KEPT_EXPORTS} exports",
            "kept for {TRANSFER_HOURS} hours",
            "up to {TRANSFER_ATTEMPTS} attempts",
        ],
        "chatrooms.tables.limits": ["link column | {MAX_LINK_KEYS:,} ", "lists the first {FAULTS_LISTED}"],
        "chatrooms.tables.transfer.filling": ["first {PREVIEW_ROWS} rows, as"],
        "chatrooms.tables.transfer.mappings": ["last {_KEPT_FOR_A_TABLE} sets"],
        "chatrooms.tables.notation.calendars": ["outside {PLAUSIBLE_YEARS[0]} to {PLAUSIBLE_YEARS[-1]}"],
        "chatrooms.tables.writes.edits.differences": ["first {ROWS_NAMED} rows that change"],
    },
    "reference/plans": {
        "commands.plans.engine.entries": ["up to {MAX_RECORDS:,} records, and {Part.most:,} entries"],
        "commands.plans.engine.problems": ["up to {MOST} problems"],
    },
    "reference/room-files": {
        "commands.plans.room_files.limits": [
            "file | {TEXT_MB} MB",
            "{ARCHIVE_MB} MB, or {UNPACKED_MB:,} MB unpacked",
            "{RECORDS:,}, of up to {RECORD_MB} MB each",
            "Attachments in an archive | {FILES:,} ",
        ]
    },
    "reference/views": {
        "commands.dashboards.schemas": ["{MAX_TILES} tiles and {MAX_FILTERS} filters"],
        "chatrooms.tables.saved_views.schemas": ["Up to {MAX_CARD_FIELDS} columns"],
        "chatrooms.tables.saved_views.cards.board": [
            "lane shows {Board.first_cards} cards",
            "first {Board.usual_facts} others",
            "up to {MOST_LANES} lanes",
        ],
        "chatrooms.tables.saved_views.cards.calendar": ["a day {Calendar.first_cards},"],
        "chatrooms.tables.saved_views.cards.deck": ["goes up to {MOST_IN_A_LANE}."],
        "chatrooms.tables.summarize.state": ["{MOST_TOTALS} totals and {MOST_GROUPS} groups", "{MOST_STEPS} more col"],
        "chatrooms.tables.summarize.paths": ["{MOST_LINKS} links away"],
        "chatrooms.tables.charts.choosing": ["{MOST_BARS} bars", "{MOST_SERIES} slices", "{_TANGLED_LINES} values | a"],
        "chatrooms.tables.charts.grids": ["shows {MOST_ROWS} rows"],
        "chatrooms.tables.charts.showing": ["or {MOST_RECORDS} records", "over {MOST_GROUPS:,} rows"],
    },
    "reference/web-pages": {
        "chatrooms.tables.pages.grid.ranges": ["{MAX_ROWS:,} records and {MAX_CELLS:,} cells"],
        "chatrooms.tables.pages.grid.layout": ["totals up to {MAX_TOTALS} columns"],
        "chatrooms.tables.pages.record_page.related": [
            "{MOST_COLUMNS} columns and {FIRST_ROWS} records, or {MOST_ROWS:,} after"
        ],
        "chatrooms.tables.results.finding": ["{_MOST} records, at most {_EACH_TABLE} from", "After {SECONDS:g} sec"],
        "chatrooms.core.web.pages.sidebar": ["up to {SHOWN_PER_SECTION} things"],
        "chatrooms.core.web.pages.pickers": ["the best {MOST_CHOICES}."],
        "commands.pages.on_records": ["After {SECONDS} seconds"],
        "composer.limits": ["{MESSAGE_CHARACTERS:,} characters", "latest {TRANSCRIPT_MESSAGES} messages"],
        "config.settings": [
            "{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields and {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files"
        ],
    },
    "reference/workflows": {
        "composer.workflows.limits": [
            "newest {REMEMBERED_RUNS} runs that fit in {REMEMBERED_CHARACTERS:,} characters",
            "kept for {EARLY_SIGNAL_SECONDS // 60} minutes",
        ],
        "composer.workflows.engine.room": ["first {MOST_OFFERED} of those commands"],
        "composer.workflows.engine.tools": ["from {FIRST_PAUSE_SECONDS} to {LONGEST_PAUSE_SECONDS} seconds"],
        "composer.workflows.storage.following": ["every {QUIET_SECONDS} seconds"],
        "chatrooms.core.auth.rechecks": ["within {TRUSTED_SECONDS} seconds when"],
    },
    "reference/model-requests": {
        "composer.llm.calls.asking": ["{MAX_REPLY_CHARACTERS:,} characters", "up to {MAX_REPLY_PARTS} parts"],
        "composer.llm.calls.errors": [
            "| {OVERLOAD_PAUSES[0]:g}, {OVERLOAD_PAUSES[1]:g}, {OVERLOAD_PAUSES[2]:g} and {OVERLOAD_PAUSES[-1]:g} sec",
            "| {PAUSES[0]:g} and {PAUSES[-1]:g} seconds",
            "up to {LONGEST_PAUSE_SECONDS} seconds",
        ],
        "composer.llm.calls.truncation": ["under {SMALLEST_CONTEXT:,} tokens"],
        "composer.llm.providers.clients": ["may take {CONNECT_SECONDS} seconds"],
    },
    "internals/mechanisms": {
        "chatrooms.jobs.renewal": ["a {LEASE_SECONDS} s lease"],
        "chatrooms.jobs.outbox.delivery": ["every {SWEEP_SECONDS} s."],
        "chatrooms.tables.live.rounds": ["at least {PAUSE_SECONDS} s after", "{_FIRST_WAIT_SECONDS * 1000:g} ms plus"],
        "chatrooms.tables.live.stamps": ["up to {_MOST_RECORDS:,} a table"],
    },
}


def text_of(page):
    return " ".join(without_blocks(page).split())


def found(pattern):
    return {match for page in REFERENCE for match in re.findall(pattern, text_of(page))}


def test_stated_limits_are_those_of_the_source():
    missing = []
    for page, modules in STATED.items():
        text = text_of(DOCS / f"{page}.md")
        for module, templates in modules.items():
            names = {"MB": MB, "settings": settings} | vars(import_module(module))
            phrases = (eval(f"f{template!r}", names) for template in templates)
            missing += [(page, phrase) for phrase in phrases if phrase not in text]
    assert missing == []


def test_each_error_code_has_the_status_that_is_stated():
    areas = (import_module(f"{errors.__name__}.{each.name}") for each in iter_modules(errors.__path__))
    kinds = [each for area in areas for each in vars(area).values() if isinstance(each, errors.ErrorKind)]
    stated = found(r"\b([45]\d\d) \[?`([a-z_]+)`")
    assert len(stated) > 40
    assert stated - {(str(kind.status), kind.code) for kind in kinds} == set()


def test_each_route_exists():
    def plain(route):
        return re.sub(r"\{\w+\}", "{}", route)

    stated = {
        plain(f"{method} {path}")
        for methods, path in found(r"((?:`[A-Z]+`(?:,| and) )*`[A-Z]+) ((?:ROOM)?/[^`? ]+)")
        for method in re.findall("[A-Z]+", methods)
    }
    assert len(stated) > 100
    # The assistant's page gives its routes' prefix once.
    known = {plain(route.short).replace("ROOM/commands/composer", "") for route in routes()}
    assert stated - known == set()
