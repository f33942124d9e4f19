"""How each operator and function is said."""

Phrase = str


def phrase(english: str) -> Phrase:
    """Mark a phrase for the catalog, as `gettext_noop` does. A `Speaker` translates it when it is said."""
    return english


# Each has how tightly it binds, so that brackets appear only where they change the meaning.
OPERATORS: dict[str, tuple[int, Phrase]] = {
    "or": (1, phrase("{0} or {1}")),
    "and": (2, phrase("{0} and {1}")),
    "=": (4, phrase("{0} is {1}")),
    "!=": (4, phrase("{0} is not {1}")),
    "<": (4, phrase("{0} is less than {1}")),
    "<=": (4, phrase("{0} is at most {1}")),
    ">": (4, phrase("{0} is more than {1}")),
    ">=": (4, phrase("{0} is at least {1}")),
    "in": (4, phrase("{0} is one of {1}")),
    "not in": (4, phrase("{0} is none of {1}")),
    "&": (5, phrase("{0} followed by {1}")),
    "+": (6, phrase("{0} + {1}")),
    "-": (6, phrase("{0} − {1}")),
    "*": (7, phrase("{0} × {1}")),
    "/": (7, phrase("{0} ÷ {1}")),
    "%": (7, phrase("the remainder of {0} ÷ {1}")),
}

TIME_COMPARISONS: dict[str, Phrase] = {
    "<": phrase("{0} is before {1}"),
    "<=": phrase("{0} is no later than {1}"),
    ">": phrase("{0} is after {1}"),
    ">=": phrase("{0} is no earlier than {1}"),
}

# By name and number of arguments. Under 0 is the phrase for any other number, with `{all}` listing them.
FUNCTIONS: dict[tuple[str, int], Phrase] = {
    ("if", 3): phrase("{1} if {0}, otherwise {2}"),
    ("coalesce", 2): phrase("{0}, or {1} if that is empty"),
    ("coalesce", 0): phrase("the first of {all} that is not empty"),
    ("is_empty", 1): phrase("{0} is empty"),
    ("abs", 1): phrase("{0} without its sign"),
    ("round", 1): phrase("{0} rounded"),
    ("round", 2): phrase("{0} rounded to {1} places"),
    ("floor", 1): phrase("{0} rounded down"),
    ("ceil", 1): phrase("{0} rounded up"),
    ("min", 0): phrase("the smallest of {all}"),
    ("max", 0): phrase("the largest of {all}"),
    ("sum", 1): phrase("the total of {0}"),
    ("avg", 1): phrase("the average of {0}"),
    ("count", 1): phrase("the number of {0}"),
    ("number", 1): phrase("{0} as a number"),
    ("text", 1): phrase("{0} as text"),
    ("len", 1): phrase("the length of {0}"),
    ("lower", 1): phrase("{0} in lower case"),
    ("upper", 1): phrase("{0} in capitals"),
    ("trim", 1): phrase("{0} without spaces at its ends"),
    ("contains", 2): phrase("{0} contains {1}"),
    ("starts_with", 2): phrase("{0} starts with {1}"),
    ("ends_with", 2): phrase("{0} ends with {1}"),
    ("replace", 3): phrase("{0} with {1} replaced by {2}"),
    ("substring", 2): phrase("{0} from character {1} on"),
    ("substring", 3): phrase("{2} characters of {0}, from character {1}"),
    ("split", 2): phrase("{0} split at each {1}"),
    ("date", 1): phrase("the date {0}"),
    ("date", 0): phrase("the date whose year, month and day are {all}"),
    ("datetime", 1): phrase("the time {0}"),
    ("year", 1): phrase("the year of {0}"),
    ("month", 1): phrase("the month of {0}"),
    ("day", 1): phrase("the day of the month of {0}"),
    ("weekday", 1): phrase("the weekday of {0} (Monday is 1)"),
    ("hour", 1): phrase("the hour of {0}"),
    ("minute", 1): phrase("the minute of {0}"),
    ("date_add", 3): phrase("{date} plus {length}"),
    ("date_diff", 3): phrase("the {2} from {1} to {0}"),
    ("format_date", 2): phrase("{0} written as {1}"),
    ("range", 2): phrase("everything from {0} to {1}"),
    ("first", 1): phrase("the first of {0}"),
    ("last", 1): phrase("the last of {0}"),
    ("at", 2): phrase("item {1} of {0}"),
    ("sort", 1): phrase("{0} in order"),
    ("sort", 2): phrase("{0} in order of {1}"),
    ("reverse", 1): phrase("{0} in reverse"),
    ("distinct", 1): phrase("{0} without repeats"),
    ("append", 2): phrase("{0} with {1} added"),
    ("remove", 2): phrase("{0} without {1}"),
    ("concat", 0): phrase("{all} together"),
    ("join", 2): phrase("{0} joined with {1}"),
    ("filter", 2): phrase("those of {0} where {1}"),
    ("in_group", 1): phrase("the user is in the group {0}"),
    ("map", 2): phrase("{1} for each of {0}"),
    ("any", 2): phrase("for some of {0}, {1}"),
    ("all", 2): phrase("for all of {0}, {1}"),
    ("count_distinct", 1): phrase("the number of different values of {0}"),
    ("median", 1): phrase("the median of {0}"),
    ("start_of", 2): phrase("the start of the {1} of {0}"),
    ("quarter", 1): phrase("the quarter of {0}"),
    ("week", 1): phrase("the week number of {0}"),
    ("iequals", 2): phrase("{0} is {1}, in any case"),
    ("icontains", 2): phrase("{0} contains {1}, in any case"),
    ("istarts_with", 2): phrase("{0} starts with {1}, in any case"),
    ("iends_with", 2): phrase("{0} ends with {1}, in any case"),
    ("related", 2): phrase("the {1} linked to {0}"),
    ("records", 1): phrase("all records of {0}"),
    ("matching", 3): phrase("the records of {0} whose {1} is {2}"),
    ("lookup", 3): phrase("the record of {0} whose {1} is {2}"),
    ("rank", 1): phrase("the rank by {0}"),
    ("dense_rank", 1): phrase("the rank without gaps by {0}"),
    ("row_number", 1): phrase("the position by {0}"),
    ("share", 1): phrase("{0} as a share of the total"),
    ("running_total", 2): phrase("the running total of {0} in order of {1}"),
    ("previous", 2): phrase("the previous {0} in order of {1}"),
}

# How many arguments each has before those that say within which rows it looks.
ACROSS_ROWS = {"rank": 1, "dense_rank": 1, "row_number": 1, "share": 1, "running_total": 2, "previous": 2}

NEGATED: dict[str, Phrase] = {
    "is_empty": phrase("{0} is not empty"),
    "contains": phrase("{0} does not contain {1}"),
    "starts_with": phrase("{0} does not start with {1}"),
    "ends_with": phrase("{0} does not end with {1}"),
    "any": phrase("for none of {0}, {1}"),
    "all": phrase("not for all of {0}, {1}"),
    "iequals": phrase("{0} is not {1}, in any case"),
    "icontains": phrase("{0} does not contain {1}, in any case"),
    "istarts_with": phrase("{0} does not start with {1}, in any case"),
    "iends_with": phrase("{0} does not end with {1}, in any case"),
}

UNITS: dict[str, Phrase] = {
    "minute": phrase("minutes"),
    "hour": phrase("hours"),
    "day": phrase("days"),
    "week": phrase("weeks"),
    "month": phrase("months"),
    "quarter": phrase("quarters"),
    "year": phrase("years"),
}

ONE_UNIT: dict[str, Phrase] = {
    "minute": phrase("a minute"),
    "hour": phrase("an hour"),
    "day": phrase("a day"),
    "week": phrase("a week"),
    "month": phrase("a month"),
    "quarter": phrase("a quarter"),
    "year": phrase("a year"),
}

PERIODS: dict[str, Phrase] = {
    "day": phrase("day"),
    "week": phrase("week"),
    "month": phrase("month"),
    "quarter": phrase("quarter"),
    "year": phrase("year"),
}

NAMES: dict[str, Phrase] = {
    "user": phrase("the person running it"),
    "now": phrase("the current time"),
    "today": phrase("today"),
    "row": phrase("the record"),
    "item": phrase("the item"),
    "outer": phrase("the outer item"),
}

EVENTS: dict[str, Phrase] = {
    "succeeded": phrase("When a run succeeds"),
    "failed": phrase("When a run fails"),
    "approval_requested": phrase("When a run starts waiting for approval"),
    "approved": phrase("When a run is approved"),
    "rejected": phrase("When a run is rejected"),
}
