import os

import django

from inbox.assets import Assets
from inbox.server.concurrency_limit import ConcurrencyLimit
from inbox.server.handler import Handler
from inbox.server.open_files import OpenFiles, StreamLimit

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "inbox.settings")
django.setup(set_prefix=False)

# Late, because they read the models.
from inbox.server.admission import Admission  # noqa: E402
from reviewqueue.api.long_polls import LongPolls  # noqa: E402

_files = OpenFiles()
long_polls = LongPolls(Admission(ConcurrencyLimit(Handler())), _files.refuses_long_poll)
application = StreamLimit(Assets(long_polls), _files)
