import os

import django

from inbox.assets import Assets
from inbox.server.body_limit import BodyLimit
from inbox.server.concurrency_limit import ConcurrencyLimit
from inbox.server.handler import Handler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "inbox.settings")
django.setup(set_prefix=False)

# Late, because it reads the models.
from reviewqueue.api.long_polls import LongPolls  # noqa: E402

application = Assets(BodyLimit(LongPolls(ConcurrencyLimit(Handler()))))
