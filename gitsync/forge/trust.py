"""Which certificates a forge may present."""

import ssl

from gitsync.forge.context import Context
from gitsync.model.errors import InputError
from gitsync.runtime import tls


def trust_for(context: Context) -> ssl.SSLContext:
    """The system's certificate authorities, and that of --forge-ca-file."""
    trust = tls.trusting(None)
    try:
        if context.ca_file:
            trust.load_verify_locations(context.ca_file)
    except OSError as error:
        cause = f"cannot read certificates from {context.ca_file}: {error.strerror}"
        raise InputError(cause, "pass a PEM file as --forge-ca-file", rule="forge-settings") from None
    return trust
