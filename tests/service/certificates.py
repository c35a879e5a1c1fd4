"""A certificate authority for tests."""

import ipaddress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


class Authority:
    def __init__(self, folder, name):
        self._folder, self._name, self._key = folder, name, ec.generate_private_key(ec.SECP256R1())
        self.certificate = self._sign(name, self._key, x509.BasicConstraints(True, None))

    def issue(self, name):
        """The paths of a certificate for 127.0.0.1, and of its key."""
        key, path = ec.generate_private_key(ec.SECP256R1()), self._folder / f"{name}.key"
        path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        return self._sign(name, key, loopback), str(path)

    def _sign(self, name, key, extension):
        now, path = datetime.now(UTC), self._folder / f"{name}.pem"
        certificate = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string(f"CN={self._name}"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(hours=1),
            not_valid_after=now + timedelta(hours=1),
        ).add_extension(extension, critical=False)
        path.write_bytes(certificate.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM))
        return str(path)
