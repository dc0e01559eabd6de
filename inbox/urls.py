from django.urls import include, path

from inbox.accounts.api import router as users_router
from inbox.accounts.tokens import actor_for_token
from inbox.accounts.views import own_account, people, signing_in, single_sign_on
from reviewqueue.api import build_api

api = build_api(actor_for_token)
api.add_router("", users_router)

urlpatterns = [
    path("", include("reviewqueue.web.urls")),
    path("", include("inbox.accounts.agents.views")),
    path("login/", signing_in.SignIn.as_view(), name="login"),
    path("login/sso/", single_sign_on.start, name="sso"),
    path("login/sso/callback/", single_sign_on.finish, name="sso_callback"),
    path("logout/", signing_in.sign_out, name="logout"),
    path("welcome/<str:secret>/", signing_in.welcome, name="welcome"),
    path("users/", people.index, name="users"),
    path("users/<str:username>/", people.edit, name="user"),
    path("account/", own_account.account, name="account"),
    path("account/password/", own_account.change_password, name="change_password"),
    path("account/notifications/", own_account.choose_notifications, name="choose_notifications"),
    path("account/tokens/", own_account.create_token, name="create_token"),
    path("account/tokens/<id:token_id>/revoke/", own_account.revoke_token, name="revoke_token"),
    path("api/v1/", api.urls),
]

handler400 = "reviewqueue.web.failures.bad_request"
handler404 = "reviewqueue.web.failures.not_found"
handler500 = "reviewqueue.web.failures.server_error"
