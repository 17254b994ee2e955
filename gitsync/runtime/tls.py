"""How gitsync checks a server's certificate."""

import ssl
from pathlib import Path


def trusting(ca_file: str | Path | None) -> ssl.SSLContext:
    """Trusts these certificates, or else the system's, as kubectl and git would. Raises OSError.

    Python 3.13 would also refuse a CA without the keyUsage extension, which many private ones lack.
    """
    context = ssl.create_default_context(cafile=ca_file)
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.hostname_checks_common_name = False
    return context
