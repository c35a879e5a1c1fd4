"""The server's certificate, and those of the authorities that vouch for clients."""

import grpc

from gates.connection import read_authorities, read_identity
from gates.errors import InputError
from gates_server.renewal import Renewed
from gates_server.settings import Settings


def tls_of(settings: Settings) -> grpc.ServerCredentials | None:
    certificate, key, authorities = settings.tls_cert, settings.tls_key, settings.tls_client_ca
    if not certificate:
        if key or authorities:
            raise InputError("--tls-key and --tls-client-ca need --tls-cert")
        return None

    def read() -> grpc.ServerCertificateConfiguration:
        return grpc.ssl_server_certificate_configuration(
            [read_identity(certificate, key)],
            read_authorities(authorities) if authorities else None,
        )

    # A renewal writes one file and then the other, and in between the old pair must still serve.
    files = Renewed([certificate, key, authorities], read, instead=lambda last: last)
    in_use = files.get()

    def renewed() -> grpc.ServerCertificateConfiguration | None:
        """gRPC asks before every handshake. None means no change."""
        nonlocal in_use
        last, in_use = in_use, files.get()
        return None if in_use is last else in_use

    return grpc.dynamic_ssl_server_credentials(in_use, renewed, bool(authorities))  # type: ignore[arg-type]
