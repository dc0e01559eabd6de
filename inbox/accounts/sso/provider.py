"""Talks to the provider through Authlib. This module alone needs the sso extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client.errors import MismatchingIssuerError, MismatchingStateError
from authlib.integrations.django_client import DjangoOAuth2App, OAuth
from django.http import HttpRequest, HttpResponse
from joserfc.errors import JoseError
from requests import RequestException
from requests.exceptions import SSLError

from inbox.accounts.sso import trust
from inbox.accounts.sso.configuration import PREFIX, Configuration, is_safe_address
from inbox.accounts.sso.identities import Person, is_subject
from reviewqueue.db import release_connection
from reviewqueue.lib.errors import Forbidden, Refused

TIMEOUT_SECONDS = 10
ADDRESSES = ("authorization_endpoint", "token_endpoint", "jwks_uri")
TOO_MANY_GROUPS = (
    "Your sign-in provider left out your groups, as Microsoft Entra does for someone in more than "
    "200. So you were not signed in, and nothing was changed. Ask whoever manages sign-in to send "
    "only the groups that are assigned to this application, or to use app roles."
)


class ProviderError(Refused):
    status = 502

    def __init__(self, cause: str) -> None:
        super().__init__(f"Single sign-on failed ({cause[:300]}). Try again, or tell an admin.")


def send_off(request: HttpRequest, configuration: Configuration, callback: str) -> HttpResponse:
    with _client(configuration) as client:
        return client.authorize_redirect(request, callback)


def identify(request: HttpRequest, configuration: Configuration) -> Person:
    with _client(configuration) as client:
        token = client.authorize_access_token(request)
        if "id_token" not in token:
            raise ProviderError("the provider gave no ID token")
        claims: dict[str, Any] = dict(token["userinfo"])
        named = "preferred_username" in claims or "email" in claims
        complete = named and configuration.groups_claim in claims
        if not complete and "userinfo_endpoint" in client.server_metadata:
            claims = dict(client.userinfo(token=token)) | claims
    if not is_subject(subject := str(claims["sub"])):
        raise ProviderError("the ID token's subject cannot be used")
    given = claims.get(configuration.groups_claim)
    if not given and _is_left_out(configuration.groups_claim, claims):
        raise Forbidden(TOO_MANY_GROUPS)
    groups = given if isinstance(given, list) else [given]
    return Person(
        subject=subject,
        name=str(claims.get("preferred_username") or claims.get("email") or subject),
        groups=frozenset(each for each in groups if isinstance(each, str)),
        email=str(claims.get("email") or "") if claims.get("email_verified", True) is True else "",
    )


def _is_left_out(name: str, claims: dict[str, Any]) -> bool:
    """The provider points elsewhere for the claim, which is not to say that it is empty."""
    elsewhere = claims.get("_claim_names")
    if isinstance(elsewhere, dict) and name in elsewhere:
        return True
    return name == "groups" and claims.get("hasgroups") in (True, "true")


@contextmanager
def _client(configuration: Configuration) -> Iterator[DjangoOAuth2App]:
    """A new one each time, so that the provider's keys and addresses are never stale."""
    client: DjangoOAuth2App = OAuth().register(
        "sso",
        client_id=configuration.client_id,
        client_secret=configuration.client_secret or None,
        server_metadata_url=f"{configuration.issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(configuration.scopes),
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    client.client_cls = trust.Session
    release_connection()
    try:
        described = client.load_server_metadata()
        # The userinfo endpoint is optional, but it can supply a person's groups.
        for name in (*ADDRESSES, *described.keys() & {"userinfo_endpoint"}):
            if not is_safe_address(str(described.get(name))):
                raise ProviderError(f"the provider's {name} is not an https address")
        methods = described.get("token_endpoint_auth_methods_supported") or ()
        only_post = "client_secret_post" in methods and "client_secret_basic" not in methods
        if configuration.client_secret and only_post:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    except MismatchingStateError:
        raise Forbidden(
            "This sign-in has expired, or was started in another browser. Start it again."
        ) from None
    except MismatchingIssuerError:
        raise ProviderError(f"the provider names another issuer than {PREFIX}ISSUER") from None
    except (AuthlibBaseError, JoseError) as error:
        raise ProviderError(str(error).strip(" :.")) from None
    except trust.UnreadableCertificates:
        raise ProviderError("SSL_CERT_FILE names no readable file of PEM certificates") from None
    except SSLError:
        raise ProviderError(
            "TLS to the provider failed; if a company's own authority signed its certificate, "
            "SSL_CERT_FILE must name that authority's"
        ) from None
    except RequestException as error:
        status = getattr(error.response, "status_code", None)
        cause = f"answered {status}" if status else f"gave no answer: {type(error).__name__}"
        raise ProviderError(f"the provider {cause}") from None
