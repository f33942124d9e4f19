# Django has no separator for this language, but Taiwan writes 1,234,567.
THOUSAND_SEPARATOR = ","
NUMBER_GROUPING = 3
MONTH_DAY_FORMAT = "n月j日"
