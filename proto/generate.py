"""Writes the Python stubs for every .proto file: `python proto/generate.py [FOLDER]`.

The tree under proto/ mirrors the Python packages, because generated imports follow it.
"""

import sys
import sysconfig
from importlib.resources import files
from pathlib import Path

from grpc_tools import protoc

PROTO = Path(__file__).resolve().parent
# Each top-level package, with the folder of the checkout that holds it.
PACKAGES = {"gates": ".", "gates_server": "server"}


def generate(checkout: Path) -> None:
    plugins = Path(sysconfig.get_path("scripts"))
    for package, folder in PACKAGES.items():
        out = checkout / folder
        out.mkdir(parents=True, exist_ok=True)
        for source in sorted((PROTO / package).rglob("*.proto")):
            status = protoc.main(
                [
                    "protoc",
                    f"--proto_path={PROTO}",
                    f"--proto_path={files('grpc_tools') / '_proto'}",
                    f"--plugin={plugins / 'protoc-gen-mypy'}",
                    f"--plugin={plugins / 'protoc-gen-mypy_grpc'}",
                    f"--python_out={out}",
                    f"--grpc_python_out={out}",
                    f"--mypy_out=quiet:{out}",
                    f"--mypy_grpc_out=quiet:{out}",
                    str(source),
                ]
            )
            if status:
                sys.exit(status)


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if sys.argv[1:] else PROTO.parent)
