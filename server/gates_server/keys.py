"""Checks on the names, versions, ids and page tokens by which requests refer to things."""

import base64
import re

from gates.errors import InputError, quoted
from gates_server.store.schema import MAX_KEY_LENGTH

_NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9._-]{{0,{MAX_KEY_LENGTH - 1}}}")
_REQUEST_ID = re.compile(rf"[ -~]{{0,{MAX_KEY_LENGTH}}}")
_PLACE = re.compile(rf"({_NAME.pattern})@([0-9]{{1,9}})")


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"a model's name is 1 to {MAX_KEY_LENGTH} letters, digits, dots, underscores and "
            f"hyphens, starting with a letter or a digit, not {quoted(name)}",
            "name",
        )


def check_reference(name: str, version: int | None) -> None:
    check_name(name)
    if version is not None and version < 1:
        raise InputError(f"versions count from 1, so there is no version {version}", "version")


def check_request_id(request_id: str) -> None:
    if not _REQUEST_ID.fullmatch(request_id):
        raise InputError(
            f"a request id is at most {MAX_KEY_LENGTH} printable ASCII characters", "request_id"
        )


def page_token(name: str, version: int) -> str:
    """A token for what follows this version, which holds whatever is added or deleted later."""
    return base64.urlsafe_b64encode(f"{name}@{version}".encode()).decode()


def place_of(token: str) -> tuple[str, int]:
    try:
        place = _PLACE.fullmatch(base64.urlsafe_b64decode(token).decode())
    except ValueError:
        place = None
    if not place:
        raise InputError("this is not a token that ListModels gave", "page_token")
    return place[1], int(place[2])
