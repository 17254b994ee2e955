"""A private certificate authority as people make one, and the checks that newer Pythons add."""

import ssl
import subprocess


def plain_authority(folder, names):
    """A server's context, and the file of its CA, which has no keyUsage extension."""
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    for more in (
        "-subj /CN=authority -keyout ca.key -out ca.crt",
        "-subj /CN=server -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key "
        f"-addext subjectAltName={names} -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {more}".split(), cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    return tls, folder / "ca.crt"


def as_strict_as_python_3_13(monkeypatch):
    """Each new context starts with the flags that 3.13, and urllib3 on it, give theirs."""
    new = ssl.SSLContext.__new__

    def strict(*args, **named):
        context = new(*args, **named)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl.SSLContext, "__new__", strict)
