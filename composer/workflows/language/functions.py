"""The functions that a `${…}` expression may call."""

import decimal
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce

import orjson

from chatrooms.core.wording import lasting as _
from composer.workflows.failures import StepFailed
from composer.workflows.language.problems import quoted
from composer.workflows.language.values import as_number, flag, is_true, joined

ARITHMETIC = decimal.Context(prec=17, Emax=308, Emin=-308)
MANY = 1_000

# Arguments are evaluated only when called, which is what makes `if`, `and` and `or` lazy.
Argument = Callable[[], str]


@dataclass(frozen=True)
class Function:
    signature: str
    description: str
    fewest: int
    most: int
    apply: Callable[[list[Argument]], str]

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]


def numbers(name: str, arguments: list[Argument]) -> Iterator[Decimal]:
    for argument in arguments:
        text = argument()
        if (number := as_number(text)) is None:
            raise StepFailed(
                _("{name}: non-numeric argument {text}").format(name=name, text=quoted(text)), bad_values=[text]
            )
        yield number


def on_text(name: str, description: str, change: Callable[[str], str]) -> Function:
    return Function(f"{name}(text)", description, 1, 1, lambda arguments: change(arguments[0]()))


def arithmetic(name: str, description: str, combine: Callable[[Decimal, Decimal], Decimal]) -> Function:
    def apply(arguments: list[Argument]) -> str:
        try:
            result = ARITHMETIC.normalize(reduce(combine, numbers(name, arguments)))
        except decimal.Overflow:
            raise StepFailed(_("{name}: the result is too large").format(name=name)) from None
        except decimal.DecimalException:
            raise StepFailed(_("{name}: division by zero").format(name=name)) from None
        return format(result, "f") if result else "0"

    return Function(f"{name}(a, b, …)", description, 1, MANY, apply)


def comparison(name: str, description: str, holds: Callable[[Decimal, Decimal], bool]) -> Function:
    return Function(f"{name}(a, b)", description, 2, 2, lambda arguments: flag(holds(*numbers(name, arguments))))


def connective(name: str, description: str, holds: Callable[[Iterator[bool]], bool]) -> Function:
    def apply(arguments: list[Argument]) -> str:
        return flag(holds(is_true(argument()) for argument in arguments))

    return Function(f"{name}(a, b, …)", description, 2, MANY, apply)


def choose(arguments: list[Argument]) -> str:
    if is_true(arguments[0]()):
        return arguments[1]()
    return arguments[2]() if len(arguments) == 3 else ""


def concatenate(arguments: list[Argument]) -> str:
    return joined("", (argument() for argument in arguments))


def equal(arguments: list[Argument]) -> str:
    left, right = (argument() for argument in arguments)
    left_number, right_number = as_number(left), as_number(right)
    if left_number is not None and right_number is not None:
        return flag(left_number == right_number)
    return flag(left.casefold() == right.casefold())


FUNCTIONS = {
    function.name.lower(): function
    for function in (
        Function("if(condition, a, b)", "`a` when the condition is true, else `b`", 2, 3, choose),
        Function("concat(a, b, …)", "The texts joined", 0, MANY, concatenate),
        on_text("isBlank", "Whether the text is empty or only spaces", lambda text: flag(not text.strip())),
        on_text("length", "The number of characters", lambda text: str(len(text))),
        on_text("upper", "In capitals", str.upper),
        on_text("lower", "In small letters", str.lower),
        on_text("trim", "Without surrounding spaces", str.strip),
        on_text("json", "Escaped for use inside a JSON string", lambda text: orjson.dumps(text).decode()[1:-1]),
        on_text("not", "The opposite truth value", lambda text: flag(not is_true(text))),
        connective("and", "Whether all are true", all),
        connective("or", "Whether any is true", any),
        arithmetic("add", "The sum", ARITHMETIC.add),
        arithmetic("sub", "The first less the rest", ARITHMETIC.subtract),
        arithmetic("mul", "The product", ARITHMETIC.multiply),
        arithmetic("div", "The first divided by the rest", ARITHMETIC.divide),
        Function("eq(a, b)", "Equal as numbers if both are numbers, else as text, ignoring case", 2, 2, equal),
        comparison("lt", "Less than", operator.lt),
        comparison("lte", "At most", operator.le),
        comparison("gt", "Greater than", operator.gt),
        comparison("gte", "At least", operator.ge),
    )
}
