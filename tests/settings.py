"""The product's own settings, on a throwaway data folder and database."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="review-inbox-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in list(os.environ):
    if _name.startswith("REVIEW_INBOX_") and not _name.startswith("REVIEW_INBOX_TEST_"):
        del os.environ[_name]
os.environ["REVIEW_INBOX_DATA_DIR"] = _folder
os.environ["REVIEW_INBOX_DATABASE_URL"] = os.environ.get("REVIEW_INBOX_TEST_DATABASE_URL", "")

from inbox.settings import *  # noqa: E402, F403
from inbox.settings import DATABASES, INSTALLED_APPS  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, because threads race on it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_folder, "test.sqlite3")}
SLACK_API_URL = ""  # So that no test can reach Slack. Those that need one start a stand-in.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INSTALLED_APPS = [*INSTALLED_APPS, "tests.audit"]  # For its flush command.
