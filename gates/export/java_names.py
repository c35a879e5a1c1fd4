"""Users' names as Java identifiers."""

import re

from gates.errors import InputError, quoted

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_KEYWORD = re.compile(
    "_|abstract|assert|boolean|break|byte|case|catch|char|class|const|continue|default|do|double"
    "|else|enum|extends|false|final|finally|float|for|goto|if|implements|import|instanceof|int"
    "|interface|long|native|new|null|package|private|protected|public|return|short|static"
    "|strictfp|super|switch|synchronized|this|throw|throws|transient|true|try|void|volatile|while"
)
# Words that no class may take, and the classes that the exported one must not hide.
_TAKEN = re.compile(
    "permits|record|sealed|var|yield|Arrays|Base64|ByteArrayInputStream|ByteArrayOutputStream"
    "|ByteBuffer|Collections|DataInputStream|Double|IOException|IllegalArgumentException"
    "|IllegalStateException|InflaterInputStream|Layer|List|Math|String|StringBuilder|System"
)


def class_name(name: str) -> str:
    """`name` if a class may have it, or else one like it: `FullAdder` for `full-adder`."""
    if not _IDENTIFIER.fullmatch(name):
        name = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", name))
    return name if _is_identifier(name) and not _TAKEN.fullmatch(name) else f"Model{name}"


def check_package(package: str) -> None:
    if not all(map(_is_identifier, package.split("."))):
        raise InputError(f"{quoted(package)} is not a Java package such as com.example", "package")


def package_declaration(package: str) -> bytes:
    check_package(package)
    return f"package {package};\n\n".encode()


def _is_identifier(word: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(word)) and not _KEYWORD.fullmatch(word)
