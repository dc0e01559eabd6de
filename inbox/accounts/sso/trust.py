"""Has requests trust SSL_CERT_FILE, which it ignores, as well as its usual roots."""

import os
import ssl
from typing import Any

from authlib.integrations.requests_client import OAuth2Session
from requests import PreparedRequest
from requests.adapters import HTTPAdapter


class UnreadableCertificates(Exception):
    pass


class Session(OAuth2Session):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if file := os.environ.get("SSL_CERT_FILE"):
            self.mount("https://", _AlsoTrusting(file))


class _AlsoTrusting(HTTPAdapter):
    """requests loads its own roots into the context when it connects, directly or by a proxy."""

    def __init__(self, file: str) -> None:
        super().__init__()
        try:
            self._context = ssl.create_default_context(cafile=file)
        except OSError:
            raise UnreadableCertificates from None

    def build_connection_pool_key_attributes(
        self, request: PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self._context}
