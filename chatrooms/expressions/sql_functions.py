"""The SQL functions that compiled expressions call, and the failures that they raise.

Apart from ``fail`` and the size checks, each gives NULL where it has no answer and never raises.
Every `migrate` installs them again, so a change needs no migration unless it alters a signature.
"""

from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording, unpack
from chatrooms.expressions.limits import (
    DIVISION_PLACES,
    MAX_DIGITS,
    MAX_EXPRESSION_MB,
    MAX_RECORD_MB,
    MAX_REPLACED_CHARACTERS,
    MAX_VALUE_MB,
)

_HUGE_NUMBER = Wording(gettext_noop("A number is too large."))
_OUT_OF_RANGE = Wording(gettext_noop("A date is out of range."))
_BY_ZERO = Wording(gettext_noop("Division by zero."))

FAILURE_SQLSTATE = "CC001"

_PURE = "IMMUTABLE PARALLEL SAFE"
_MOST_BYTES = MAX_VALUE_MB * 2**20
_TOO_LARGE = Wording(gettext_noop("A text or list has grown too large: the most is {size} MB."))(size=MAX_VALUE_MB)
_REFUSE_SIZE = f"RAISE program_limit_exceeded USING MESSAGE = '{_TOO_LARGE}'"
_PAST_SHARE = Wording(
    gettext_noop(
        "A text or list is too large for its share. Each may take {size} MB, but those of an expression share"
        " {expression} MB equally, and the computed values of a record {record} MB."
    )
)(size=MAX_VALUE_MB, expression=MAX_EXPRESSION_MB, record=MAX_RECORD_MB)
_SHARE_SQLSTATE = "54C01"
_REFUSE_SHARE = f"RAISE USING ERRCODE = '{_SHARE_SQLSTATE}', MESSAGE = '{_PAST_SHARE}'"

INSTALL_SQL = rf"""
CREATE SCHEMA IF NOT EXISTS expr;

-- Volatile, so that the planner never runs it early for a branch that is not taken.
CREATE OR REPLACE FUNCTION expr.fail(code text, message text) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = '{FAILURE_SQLSTATE}', MESSAGE = message, DETAIL = code;
END $$;

-- What a query of one truth value gives for a row's image, or NULL if it fails on that row's values.
CREATE OR REPLACE FUNCTION expr.holds(query text, image jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    result boolean;
BEGIN
    EXECUTE query INTO result USING image;
    RETURN result IS TRUE;
EXCEPTION WHEN data_exception OR program_limit_exceeded OR SQLSTATE '{FAILURE_SQLSTATE}' THEN
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION expr.join(a text, b text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF octet_length(a) + octet_length(b) > {_MOST_BYTES} THEN {_REFUSE_SIZE}; END IF;
    RETURN nullif(concat(a, b), '');
END $$;

CREATE OR REPLACE FUNCTION expr.bounded(list anyarray) RETURNS anyarray
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF pg_column_size(list) + cardinality(list) * 8::bigint > {_MOST_BYTES} THEN {_REFUSE_SIZE}; END IF;
    RETURN list;
END $$;

CREATE OR REPLACE FUNCTION expr.within(value text, most integer) RETURNS text
LANGUAGE plpgsql STRICT STABLE PARALLEL SAFE AS $$
BEGIN
    IF octet_length(value) > most THEN {_REFUSE_SHARE}; END IF;
    RETURN value;
END $$;

CREATE OR REPLACE FUNCTION expr.within(value anyelement, most integer) RETURNS anyelement
LANGUAGE plpgsql STRICT STABLE PARALLEL SAFE AS $$
BEGIN
    IF pg_column_size(value) > most THEN {_REFUSE_SHARE}; END IF;
    RETURN value;
END $$;

CREATE OR REPLACE FUNCTION expr.split(whole text, separator text) RETURNS text[]
LANGUAGE plpgsql STRICT STABLE PARALLEL SAFE AS $$
DECLARE
    separating bigint := octet_length(whole) - octet_length(replace(whole, separator, ''));
BEGIN
    IF separating * 8 > {_MOST_BYTES}::bigint * octet_length(separator) THEN {_REFUSE_SIZE}; END IF;
    RETURN string_to_array(whole, separator, '');
END $$;

CREATE OR REPLACE FUNCTION expr.add_size(total bigint, bytes integer) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    total := total + coalesce(bytes, 0) + 8;
    IF total > {_MOST_BYTES} THEN {_REFUSE_SIZE}; END IF;
    RETURN total;
END $$;

-- Beside another aggregate, it stops that one as soon as it has gathered too much.
CREATE OR REPLACE AGGREGATE expr.total_size(integer) (
    SFUNC = expr.add_size, STYPE = bigint, INITCOND = 0, PARALLEL = SAFE);

-- Each argument of the next three appears once, so that PostgreSQL inlines them.
CREATE OR REPLACE FUNCTION expr.fit_integer(x numeric) RETURNS bigint
LANGUAGE sql {_PURE} RETURN nullif(nullif(
    least(greatest(x, -9223372036854775809), 9223372036854775808),
    -9223372036854775809), 9223372036854775808)::bigint;

CREATE OR REPLACE FUNCTION expr.clamp(x bigint) RETURNS integer
LANGUAGE sql {_PURE} RETURN int8larger(int8smaller(x, 1000000000), -1000000000)::integer;

CREATE OR REPLACE FUNCTION expr.divide(a numeric, b numeric) RETURNS numeric
LANGUAGE sql {_PURE} RETURN trim_scale(round(
    div(a * 1e{DIVISION_PLACES + 1}, nullif(b, 0)) * 1e-{DIVISION_PLACES + 1}, {DIVISION_PLACES}));

CREATE OR REPLACE FUNCTION expr.replace(whole text, part text, replacement text) RETURNS text
LANGUAGE plpgsql {_PURE} AS $$
DECLARE
    growth bigint := coalesce(length(replacement), 0) - length(part);
    matches bigint := (length(whole) - length(replace(whole, part, ''))) / length(part);
BEGIN
    IF growth * matches > 0 AND length(whole) + growth * matches > {MAX_REPLACED_CHARACTERS} THEN
        RETURN NULL;
    END IF;
    RETURN replace(coalesce(whole, ''), coalesce(part, ''), coalesce(replacement, ''));
END $$;

CREATE OR REPLACE FUNCTION expr.parse_number(x text) RETURNS numeric
LANGUAGE sql {_PURE} RETURN CASE
    WHEN length(x) <= {MAX_DIGITS} AND x ~ '^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+) *$'
    THEN x::numeric END;

CREATE OR REPLACE FUNCTION expr.parse_user(x text) RETURNS uuid
LANGUAGE sql {_PURE} RETURN CASE
    WHEN x ~ '^[0-9a-fA-F]{{8}}(-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}$' THEN x::uuid END;

CREATE OR REPLACE FUNCTION expr.make_date(y bigint, m bigint, d bigint) RETURNS date
LANGUAGE plpgsql STRICT {_PURE} AS $$
DECLARE
    result date;
BEGIN
    IF y BETWEEN 1 AND 9999 AND m BETWEEN 1 AND 12 AND d BETWEEN 1 AND 31 THEN
        result := make_date(y::integer, m::integer, 1) + (d::integer - 1);
    END IF;
    RETURN CASE WHEN extract(month FROM result) = m THEN result END;
END $$;

CREATE OR REPLACE FUNCTION expr.parse_datetime(x text, zone text) RETURNS timestamptz
LANGUAGE plpgsql STRICT {_PURE} AS $$
DECLARE
    parts text[] := regexp_match(btrim(x), '^([0-9]{{4}})-([0-9]{{2}})-([0-9]{{2}})'
        '(?:[T ]((?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]{{1,6}})?)?)'
        '(Z|[+-](?:0[0-9]|1[0-4]):[0-5][0-9])?)?$');
    clock timestamp := expr.make_date(parts[1]::bigint, parts[2]::bigint, parts[3]::bigint)
        + coalesce(parts[4], '00:00')::time;
BEGIN
    IF parts[5] IS NULL THEN
        RETURN clock AT TIME ZONE zone;
    END IF;
    RETURN clock AT TIME ZONE replace(parts[5], 'Z', '+00:00')::interval;
END $$;

CREATE OR REPLACE FUNCTION expr.shift(clock timestamp, n bigint, step interval) RETURNS timestamp
LANGUAGE plpgsql STRICT {_PURE} AS $$
BEGIN
    -- A rough bound in seconds comes first, because the sum itself could overflow.
    IF extract(epoch FROM clock) + n * extract(epoch FROM step) NOT BETWEEN -8e10 AND 3e11 THEN
        RETURN NULL;
    END IF;
    clock := clock + n * step;
    RETURN CASE WHEN clock >= '0001-01-01' AND clock < '10000-01-01' THEN clock END;
END $$;

CREATE OR REPLACE FUNCTION expr.months_between(stop timestamp, start timestamp) RETURNS bigint
LANGUAGE plpgsql STRICT {_PURE} AS $$
DECLARE
    months integer := (extract(year FROM stop) - extract(year FROM start)) * 12
        + extract(month FROM stop) - extract(month FROM start);
    reached timestamp := start + make_interval(months => months);
BEGIN
    RETURN months - (months > 0 AND reached > stop)::integer
        + (months < 0 AND reached < stop)::integer;
END $$;

CREATE OR REPLACE FUNCTION expr.iso_datetime(moment timestamptz, zone text) RETURNS text
LANGUAGE plpgsql STRICT STABLE PARALLEL SAFE AS $$
DECLARE
    clock timestamp := moment AT TIME ZONE zone;
    -- ISO 8601 offsets are whole minutes; those from before standard time were not.
    ahead interval := date_trunc('minute', clock - (moment AT TIME ZONE 'UTC'));
BEGIN
    RETURN replace(
            to_char((moment AT TIME ZONE 'UTC') + ahead, 'YYYY-MM-DD"T"HH24:MI:SS.US'),
            '.000000', '')
        || CASE WHEN ahead < '0' THEN '-' ELSE '+' END
        || to_char(greatest(ahead, -ahead), 'HH24:MI');
END $$;

CREATE OR REPLACE FUNCTION expr.datetime_text(clock timestamp) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN regexp_replace(to_char(clock, 'YYYY-MM-DD HH24:MI:SS'), ':00$', '');
"""

UNINSTALL_SQL = "DROP SCHEMA expr CASCADE"

NATIVE_FAILURES = {
    "22003": ("arithmetic_error", _HUGE_NUMBER()),
    "22008": ("arithmetic_error", _OUT_OF_RANGE()),
    "22012": ("arithmetic_error", _BY_ZERO()),
    "54000": ("limit_exceeded", _TOO_LARGE),
    _SHARE_SQLSTATE: ("limit_exceeded", _PAST_SHARE),
}


def run_failure(sqlstate: str | None, message: str | None, detail: str | None) -> tuple[str, str] | None:
    """The error code and message for a database error that an expression caused."""
    if sqlstate == FAILURE_SQLSTATE:
        return detail or "", unpack(message or "")
    return NATIVE_FAILURES.get(sqlstate or "")
