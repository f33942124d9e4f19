from typing import ClassVar


class ModelFailure(Exception):
    """The model gave no usable answer. The message is for operators and holds no key.

    The kinds that a user can do something about have a `code`, and `advice` that anyone may read.
    """

    code: ClassVar[str] = ""
    advice: ClassVar[str] = ""


class ContextTooShort(ModelFailure):
    code = "context_too_short"
    advice = "The model's context is too short for this conversation. An operator can give it a longer one."


class ReplyTooLong(ModelFailure):
    code = "reply_too_long"
    advice = "The model reached its limit of tokens before the end of its reply."


class ReplyFiltered(ModelFailure):
    code = "reply_filtered"
    advice = "The model's provider withheld the reply."


class ModelTooSlow(ModelFailure):
    code = "model_too_slow"
    advice = "The model did not answer within its time limit. An operator can raise it."


class MediaRefused(ModelFailure):
    code = "media_refused"
    advice = "Leave that out, or use a model that can."


class MediaUnreachable(ModelFailure):
    code = "media_unreachable"
    advice = "Give a public address that serves it, or send the data itself."


ADVICE = {kind.code: kind.advice for kind in ModelFailure.__subclasses__()}
