from tests.routes.roles import ADMINS, ANYONE, AUDITORS, NO_ONE, SIGNED_IN

ROUTES = {
    "GET /login/": ANYONE,
    "POST /login/": ANYONE,
    "GET /login/sso/": NO_ONE,  # Until it is set up.
    "GET /login/sso/callback/": NO_ONE,
    "POST /logout/": ANYONE,
    "GET /welcome/{secret}/": ANYONE,
    "POST /welcome/{secret}/": ANYONE,
    "GET /users/": AUDITORS,
    "POST /users/": (ADMINS, {"username": "reviewer-3", "role": "admin"}),
    "GET /users/{username}/": ADMINS,
    "POST /users/{username}/": (ADMINS, {"role": "admin"}),
    "POST /users/{holder}/tokens/{token_id}/revoke/": ADMINS,
    "GET /account/": SIGNED_IN,
    "POST /account/password/": SIGNED_IN,
    "POST /account/notifications/": SIGNED_IN,
    "POST /account/tokens/": SIGNED_IN,
    "POST /account/tokens/{token_id}/revoke/": {"reviewer"},  # Whose token it is.
    "GET /api/v1/users": AUDITORS,
    "POST /api/v1/users": (ADMINS, {"username": "reviewer-3", "role": "admin"}),
    "GET /api/v1/users/{username}": AUDITORS,
    "PATCH /api/v1/users/{username}": (ADMINS, {"role": "admin"}),
    "POST /api/v1/users/{username}/reset": ADMINS,
    "GET /api/v1/users/{holder}/tokens": ADMINS,
    "DELETE /api/v1/users/{holder}/tokens/{token_id}": ADMINS,
}


def things(inbox, item):
    return {"holder": "reviewer-1"}
