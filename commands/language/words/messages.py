"""Notifications and mail in plain words, for steps and triggers alike."""

from commands.language.recipients import USER_ID, Recipients, entries, is_plain
from commands.language.words.expressions import Speaker


def notice_in_words(say: Speaker, recipients: Recipients, message: str) -> str:
    return say("Tell {0}: {1}", _people(say, recipients), say.message(message))


def mail_in_words(say: Speaker, recipients: Recipients, subject: str, message: str) -> str:
    people = _people(say, recipients)
    return say("Email {0}, with the subject {1}: {2}", people, say.message(subject), say.message(message))


def _people(say: Speaker, recipients: Recipients) -> str:
    def one(entry: str) -> str:
        if USER_ID.fullmatch(entry):
            return say("a chosen person")
        return entry if is_plain(entry) else say.value(entry)

    return say.listed([one(entry) for entry in entries(recipients)])
