import os

import django

from inbox.assets import Assets
from inbox.server.body_limit import BodyLimit
from inbox.server.concurrency_limit import ConcurrencyLimit
from inbox.server.handler import Handler
from inbox.server.open_files import OpenFiles, StreamLimit

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "inbox.settings")
django.setup(set_prefix=False)

# Late, because it reads the models.
from reviewqueue.api.long_polls import LongPolls  # noqa: E402

_files = OpenFiles()
long_polls = LongPolls(ConcurrencyLimit(Handler()), _files.refuses_long_poll)
application = StreamLimit(Assets(BodyLimit(long_polls)), _files)
