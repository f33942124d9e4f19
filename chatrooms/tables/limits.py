"""The write path's limits."""

LOCK_WAIT_SECONDS = 30.0
RUN_SECONDS = 30.0
ROWS_PER_RUN = 100_000
CHAIN_DEPTH = 8
INLINE_EFFECTS = 1_000
# As stored, which is compressed.
BYTES_IN_A_PAGE_OF_RUNS = 2 * 1024 * 1024
# Well within what one batch of a read holds.
CHARACTERS_IN_A_PAGE_OF_EFFECTS = 8_000_000
BULK_RECORDS = 10_000
MAX_KEY_COLUMNS = 10
# The different values in a link column of an import or a paste.
MAX_LINK_KEYS = 1_000_000
# Of the rows or cells that one refusal is about.
FAULTS_LISTED = 50
