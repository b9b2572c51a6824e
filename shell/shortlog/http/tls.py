"""The certificates that HTTPS trusts: those in SSL_CERT_FILE or SSL_CERT_DIR, or else the system's."""

import os
import ssl
import sys
import threading
from contextlib import suppress
from functools import cache

_loading = threading.Lock()


def context() -> ssl.SSLContext:
    """The first call blocks for some 30 ms. Raises OSError if the certificates cannot be read."""
    with _loading:
        return _context(os.environ.get("SSL_CERT_FILE", ""), os.environ.get("SSL_CERT_DIR", ""))


def start_loading() -> None:
    """Loads the certificates in a thread. OpenSSL lets other threads run meanwhile, so that time is saved."""

    def load() -> None:
        with suppress(OSError):  # the first request reports it
            context()

    threading.Thread(target=load, daemon=True).start()


@cache
def _context(file: str, folder: str) -> ssl.SSLContext:
    if file:
        return ssl.create_default_context(cafile=file)
    if folder:
        return ssl.create_default_context(capath=folder)
    # truststore would read OpenSSL's own file again for each connection.
    if sys.platform != "darwin" and ssl.get_default_verify_paths().cafile:
        return ssl.create_default_context()
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
