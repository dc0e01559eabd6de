import os

from django.core.asgi import get_asgi_application

from inbox.assets import Assets
from inbox.body_limit import BodyLimit
from inbox.turnstile import Turnstile
from reviewqueue.pushing.long_polls import LongPolls

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "inbox.settings")
application = Assets(BodyLimit(LongPolls(Turnstile(get_asgi_application()))))
