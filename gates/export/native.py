"""Gates' own model file, as an export format like the others."""

from gates.model import Model
from gates.model_file import encode_model


def write(model: Model, name: str) -> bytes:
    return encode_model(model)
