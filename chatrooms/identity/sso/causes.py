"""Why a provider's description or keys could not be read, for the operator who set it up."""

import re

from authlib.integrations.base_client.errors import MismatchingIssuerError
from requests import exceptions

# Authlib tells which issuer it found only in its sentence.
_STATED_ISSUER = re.compile(r"The issuer '(.{1,500}?)' of the server metadata")


class Unacceptable(ValueError):
    """An answer that our own checks refuse. Its text is plain already."""


def in_words(error: BaseException, address: str) -> str:
    match error:
        case Unacceptable():
            return str(error)
        case MismatchingIssuerError() if stated := _STATED_ISSUER.search(str(error)):
            return f"The provider gives its issuer as {stated[1]}. Write it here exactly so."
        case exceptions.Timeout():
            return f"{address} did not answer in time."
        case exceptions.SSLError():
            return f"No secure connection could be made to {address}. Check that this server trusts its certificate."
        case exceptions.ConnectionError():
            return f"{address} could not be reached. Check the host's name and port, and that this server may reach it."
        case exceptions.HTTPError(response=response) if response is not None:
            advice = "Try again later." if response.status_code >= 500 else "Check the issuer."
            return f"{address} answered with HTTP status {response.status_code}. {advice}"
    return f"What {address} answered is not what an OpenID provider publishes there. Check the issuer."
