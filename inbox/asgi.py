import os

from django.core.asgi import get_asgi_application

from inbox.body_limit import BodyLimit

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "inbox.settings")
_django = get_asgi_application()

from reviewqueue.pushing.long_polls import LongPolls  # noqa: E402 - it needs Django set up

application = BodyLimit(LongPolls(_django))
