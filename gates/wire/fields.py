"""Copies between a message and a dataclass whose fields have the same names."""

from datetime import UTC
from typing import Any, TypeVar

import msgspec
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from gates.errors import InputError

M = TypeVar("M", bound=Message)
T = TypeVar("T")


def build(message_type: type[M], **fields: Any) -> M:
    """A message from a user's values. None leaves a field unset, and a dict is a message."""
    try:
        return message_type(**fields)
    except (TypeError, ValueError) as error:
        raise InputError(f"the request cannot be sent: {error}") from None


def to_message(message_type: type[M], value: object, **more: Any) -> M:
    """The fields of the dataclass `value` that the message has too, and `more`."""
    known = message_type.DESCRIPTOR.fields_by_name
    fields = msgspec.to_builtins(value, enc_hook=lambda scalar: scalar.item())  # NumPy's
    return build(message_type, **{name: fields[name] for name in fields if name in known} | more)


def from_message(value_type: type[T], message: Message, **if_unset: Any) -> T:
    return msgspec.convert(if_unset | as_dict(message), value_type)


def as_dict(message: Message) -> dict[str, Any]:
    """A message as plain values, without its optional fields that are unset."""
    return {
        field.name: (
            [_plain(item) for item in getattr(message, field.name)]
            if field.is_repeated
            else _plain(getattr(message, field.name))
        )
        for field in message.DESCRIPTOR.fields
        if not field.has_presence or message.HasField(field.name)
    }


def _plain(value: object) -> object:
    if isinstance(value, Timestamp):
        return value.ToDatetime(UTC)
    return as_dict(value) if isinstance(value, Message) else value
