"""How each operator and function is said, in English and in Traditional Chinese."""

Phrase = tuple[str, str]

# Each has how tightly it binds, so that brackets appear only where they change the meaning.
OPERATORS: dict[str, tuple[int, Phrase]] = {
    "or": (1, ("{0} or {1}", "{0}，或{1}")),
    "and": (2, ("{0} and {1}", "{0}，且{1}")),
    "=": (4, ("{0} is {1}", "{0}等於{1}")),
    "!=": (4, ("{0} is not {1}", "{0}不等於{1}")),
    "<": (4, ("{0} is less than {1}", "{0}小於{1}")),
    "<=": (4, ("{0} is at most {1}", "{0}不大於{1}")),
    ">": (4, ("{0} is more than {1}", "{0}大於{1}")),
    ">=": (4, ("{0} is at least {1}", "{0}不小於{1}")),
    "in": (4, ("{0} is one of {1}", "{0}屬於{1}")),
    "not in": (4, ("{0} is none of {1}", "{0}不屬於{1}")),
    "&": (5, ("{0} followed by {1}", "{0}接上{1}")),
    "+": (6, ("{0} + {1}", "{0} + {1}")),
    "-": (6, ("{0} − {1}", "{0} − {1}")),
    "*": (7, ("{0} × {1}", "{0} × {1}")),
    "/": (7, ("{0} ÷ {1}", "{0} ÷ {1}")),
    "%": (7, ("the remainder of {0} ÷ {1}", "{0} ÷ {1}的餘數")),
}

TIME_COMPARISONS: dict[str, Phrase] = {
    "<": ("{0} is before {1}", "{0}早於{1}"),
    "<=": ("{0} is no later than {1}", "{0}不晚於{1}"),
    ">": ("{0} is after {1}", "{0}晚於{1}"),
    ">=": ("{0} is no earlier than {1}", "{0}不早於{1}"),
}

# By name and number of arguments. Under 0 is the phrase for any other number, with `{all}` listing them.
FUNCTIONS: dict[tuple[str, int], Phrase] = {
    ("if", 3): ("{1} if {0}, otherwise {2}", "若{0}則為{1}，否則為{2}"),
    ("coalesce", 2): ("{0}, or {1} if that is empty", "{0}，空白時改用{1}"),
    ("coalesce", 0): ("the first of {all} that is not empty", "{all}之中第一個非空白的值"),
    ("is_empty", 1): ("{0} is empty", "{0}是空的"),
    ("abs", 1): ("{0} without its sign", "{0}的絕對值"),
    ("round", 1): ("{0} rounded", "{0}四捨五入"),
    ("round", 2): ("{0} rounded to {1} places", "{0}四捨五入到小數第{1}位"),
    ("floor", 1): ("{0} rounded down", "{0}向下取整"),
    ("ceil", 1): ("{0} rounded up", "{0}向上取整"),
    ("min", 0): ("the smallest of {all}", "{all}之中的最小值"),
    ("max", 0): ("the largest of {all}", "{all}之中的最大值"),
    ("sum", 1): ("the total of {0}", "{0}的總和"),
    ("avg", 1): ("the average of {0}", "{0}的平均"),
    ("count", 1): ("the number of {0}", "{0}的筆數"),
    ("number", 1): ("{0} as a number", "{0}轉成的數字"),
    ("text", 1): ("{0} as text", "{0}轉成的文字"),
    ("len", 1): ("the length of {0}", "{0}的字數"),
    ("lower", 1): ("{0} in lower case", "{0}的小寫"),
    ("upper", 1): ("{0} in capitals", "{0}的大寫"),
    ("trim", 1): ("{0} without spaces at its ends", "去掉頭尾空白的{0}"),
    ("contains", 2): ("{0} contains {1}", "{0}包含{1}"),
    ("starts_with", 2): ("{0} starts with {1}", "{0}以{1}開頭"),
    ("ends_with", 2): ("{0} ends with {1}", "{0}以{1}結尾"),
    ("replace", 3): ("{0} with {1} replaced by {2}", "把{0}裡的{1}換成{2}"),
    ("substring", 2): ("{0} from character {1} on", "{0}從第{1}個字起的部分"),
    ("substring", 3): ("{2} characters of {0}, from character {1}", "{0}從第{1}個字起的{2}個字"),
    ("split", 2): ("{0} split at each {1}", "{0}以{1}分開的各段"),
    ("date", 1): ("the date {0}", "{0}的日期"),
    ("date", 0): ("the date whose year, month and day are {all}", "年月日為{all}的日期"),
    ("datetime", 1): ("the time {0}", "{0}的時間"),
    ("year", 1): ("the year of {0}", "{0}的年份"),
    ("month", 1): ("the month of {0}", "{0}的月份"),
    ("day", 1): ("the day of the month of {0}", "{0}是幾號"),
    ("weekday", 1): ("the weekday of {0} (Monday is 1)", "{0}是星期幾（週一為 1）"),
    ("hour", 1): ("the hour of {0}", "{0}的小時"),
    ("minute", 1): ("the minute of {0}", "{0}的分鐘"),
    ("date_add", 3): ("{0} plus {1} {2}", "{0}加{1}{2}"),
    ("date_diff", 3): ("the {2} from {1} to {0}", "從{1}到{0}相差幾{2}"),
    ("format_date", 2): ("{0} written as {1}", "以{1}格式寫出的{0}"),
    ("range", 2): ("everything from {0} to {1}", "從{0}到{1}的每一個值"),
    ("first", 1): ("the first of {0}", "{0}的第一項"),
    ("last", 1): ("the last of {0}", "{0}的最後一項"),
    ("at", 2): ("item {1} of {0}", "{0}的第{1}項"),
    ("sort", 1): ("{0} in order", "排序後的{0}"),
    ("sort", 2): ("{0} in order of {1}", "依{1}排序的{0}"),
    ("reverse", 1): ("{0} in reverse", "順序顛倒的{0}"),
    ("distinct", 1): ("{0} without repeats", "去掉重複的{0}"),
    ("append", 2): ("{0} with {1} added", "{0}再加上{1}"),
    ("remove", 2): ("{0} without {1}", "{0}去掉{1}"),
    ("concat", 0): ("{all} together", "{all}合在一起"),
    ("join", 2): ("{0} joined with {1}", "以{1}串起的{0}"),
    ("filter", 2): ("those of {0} where {1}", "{0}之中{1}的項目"),
    ("in_group", 1): ("the user is in the group {0}", "使用者屬於群組{0}"),
    ("map", 2): ("{1} for each of {0}", "{0}每一項的{1}"),
}

NEGATED: dict[str, Phrase] = {
    "is_empty": ("{0} is not empty", "{0}不是空的"),
    "contains": ("{0} does not contain {1}", "{0}不包含{1}"),
    "starts_with": ("{0} does not start with {1}", "{0}不以{1}開頭"),
    "ends_with": ("{0} does not end with {1}", "{0}不以{1}結尾"),
}

UNITS: dict[str, Phrase] = {
    "minute": ("minutes", "分鐘"),
    "hour": ("hours", "小時"),
    "day": ("days", "天"),
    "week": ("weeks", "週"),
    "month": ("months", "個月"),
    "year": ("years", "年"),
}

NAMES: dict[str, Phrase] = {
    "user": ("the person running it", "執行者"),
    "now": ("the current time", "現在時間"),
    "today": ("today", "今天"),
    "row": ("the record", "該筆資料"),
    "item": ("the item", "該項目"),
}

INPUT_TYPES: dict[str, Phrase] = {
    "text": ("text", "文字"),
    "integer": ("a whole number", "整數"),
    "decimal": ("a number", "數字"),
    "boolean": ("yes or no", "是或否"),
    "date": ("a date", "日期"),
    "datetime": ("a date and time", "日期與時間"),
    "select": ("one of {options}", "{options}其中之一"),
    "multi_select": ("any of {options}", "{options}，可複選"),
    "user": ("a person", "一位成員"),
    "link": ("a record of {table}{where}", "{table}中{where}一筆資料"),
    "attachment": ("files", "檔案"),
    "list": ("a list, each item with {fields}", "清單，每一項有{fields}"),
}

EVENTS: dict[str, Phrase] = {
    "succeeded": ("When a run succeeds", "執行成功時"),
    "failed": ("When a run fails", "執行失敗時"),
    "approval_requested": ("When a run starts waiting for approval", "執行開始等待核准時"),
    "approved": ("When a run is approved", "執行獲得核准時"),
    "rejected": ("When a run is rejected", "執行被退回時"),
}
