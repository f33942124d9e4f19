"""A chat request's prompt and media."""

import mimetypes
import re
from base64 import b64decode
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from chatrooms.core.errors.workflows import INVALID_INPUT_PART, PROMPT_REQUIRED
from composer.workflows.schemas import ChatRequest, InputPart

USUAL_MEDIA_TYPES = {"image": "image/png", "audio": "audio/wav", "video": "video/mp4"}
DATA_URI = re.compile(r"data:([^;,]*)[^,]{0,200};base64,")


def read_prompt(request: ChatRequest) -> tuple[str, list[dict[str, str]]]:
    texts, media = [], []
    for position, part in enumerate(request.input_parts):
        kind = part.type.strip().lower()
        if kind == "text" and part.text.strip():
            texts.append(part.text.strip())
        elif kind in USUAL_MEDIA_TYPES:
            try:
                media.append(checked_media(kind, part))
            except ValueError as error:
                raise INVALID_INPUT_PART(f"inputParts[{position}]: {error}") from None
    prompt = request.prompt.strip() or "\n".join(texts) or ", ".join(f"[{part['type']}]" for part in media)
    if not prompt:
        raise PROMPT_REQUIRED(_("A prompt is required."))
    # Text parts that come beside a prompt still reach the models, as the media do.
    beside = [{"type": "text", "text": text} for text in texts if request.prompt.strip() and text != prompt]
    return prompt, beside + media


def checked_media(kind: str, part: InputPart) -> dict[str, str]:
    data, uri, media_type = part.data_base64, part.uri.strip(), part.media_type
    if not data and (inline := DATA_URI.match(uri)):
        data, media_type = uri[inline.end() :], media_type or inline[1]
    if data:
        data, uri = "".join(data.split()), ""
        try:
            b64decode(data, validate=True)
        except ValueError:
            raise ValueError("the data is not Base64") from None
    elif urlsplit(uri).scheme not in ("http", "https"):
        raise ValueError("give `dataBase64`, or an http or https `uri`")
    media_type = media_type or mimetypes.guess_type(uri or part.name)[0] or USUAL_MEDIA_TYPES[kind]
    return {"type": kind, "data_base64": data, "uri": uri, "media_type": media_type}
