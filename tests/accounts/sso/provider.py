"""A real OpenID Connect provider: django-oauth-toolkit, which insists on PKCE.

`python provider.py FOLDER` prints its issuer. Its sign-in form takes the claims to assert, as JSON.
"""

import json
import os
import sys
from wsgiref.simple_server import WSGIRequestHandler, make_server

CLIENT_ID, CLIENT_SECRET = "review-inbox", "secret with+symbols/and:more"
FORM = (
    '<link rel="icon" href="data:,"><form method="post">'
    '<label>Claims <input name="claims"></label><button>Continue</button></form>'
)
urlpatterns = []


def main(folder):
    import django
    from django.conf import settings
    from jwcrypto.jwk import JWK

    server = make_server("127.0.0.1", 0, None, handler_class=Quiet)
    key = JWK.generate(kty="RSA", size=2048).export_to_pem(private_key=True, password=None)
    settings.configure(
        SECRET_KEY="provider",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF="__main__",
        LOGIN_URL="/login/",
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "oauth2_provider"]),
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        DATABASES={
            "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/provider.db"}
        },
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": dict.fromkeys(["openid", "profile", "email"], ""),
            "OAUTH2_VALIDATOR_CLASS": "__main__.Validator",
        },
    )
    django.setup()
    server.set_app(application())
    print(f"http://127.0.0.1:{server.server_port}/o", flush=True)
    server.serve_forever()


def application():
    from django.contrib.auth import login
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse, HttpResponseRedirect
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    global Validator
    asserted = {}

    class Validator(OAuth2Validator):
        oidc_claim_scope = None

        def get_additional_claims(self, request):
            return asserted[request.user.username]

        def get_userinfo_claims(self, request):
            claims = super().get_userinfo_claims(request)
            return claims | claims.pop("in_userinfo", {})

    def sign_in(request):
        if request.method == "GET":
            return HttpResponse(FORM)
        claims = json.loads(request.POST["claims"])
        asserted[claims["sub"]] = claims
        login(request, User.objects.get_or_create(username=claims["sub"])[0])
        return HttpResponseRedirect(request.GET["next"])

    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        hash_client_secret=False,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        redirect_uris="http://127.0.0.1/login/sso/callback/",  # On loopback, any port matches.
        algorithm="RS256",
        skip_authorization=True,
    )
    urlpatterns.extend([path("login/", sign_in), path("o/", include("oauth2_provider.urls"))])
    return get_wsgi_application()


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


if __name__ == "__main__":
    os.environ.pop("DJANGO_SETTINGS_MODULE", None)
    main(sys.argv[1])
