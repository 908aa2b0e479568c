"""A throw-away certificate authority."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

KEY_USAGES = (
    *("content_commitment", "key_encipherment", "data_encipherment", "key_agreement"),
    *("crl_sign", "encipher_only", "decipher_only"),
)


def _subject_name(name):
    return x509.IPAddress(ipaddress.ip_address(name)) if name[0].isdigit() else x509.DNSName(name)


def issue(folder, name, authority=None, group=None, dns_names=(), key_identifier=True):
    """Write NAME.crt and NAME.key. Without an authority, the result is one."""
    key = ec.generate_private_key(ec.SECP256R1())
    attributes = [(NameOID.COMMON_NAME, name), *([(NameOID.ORGANIZATION_NAME, group)] if group else [])]
    subject = x509.Name([x509.NameAttribute(*attribute) for attribute in attributes])
    issuer, signer = authority or (subject, key)
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    extensions = [
        (x509.BasicConstraints(ca=not authority, path_length=None), True),
        (x509.KeyUsage(digital_signature=True, key_cert_sign=not authority, **dict.fromkeys(KEY_USAGES, False)), True),
        (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
    ]
    if key_identifier:
        extensions.append((x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False))
    if dns_names:
        extensions.append((x509.SubjectAlternativeName(map(_subject_name, dns_names)), False))
    for extension, critical in extensions:
        builder = builder.add_extension(extension, critical)
    pem = serialization.Encoding.PEM
    (folder / f"{name}.crt").write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(private)
    return subject, key
