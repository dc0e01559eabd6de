import os

import django

from inbox.assets import Assets
from inbox.body_limit import BodyLimit
from inbox.handler import Handler
from inbox.turnstile import Turnstile
from reviewqueue.pushing.long_polls import LongPolls

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "inbox.settings")
django.setup(set_prefix=False)
application = Assets(BodyLimit(LongPolls(Turnstile(Handler()))))
