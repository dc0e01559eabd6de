"""A SQLite file that is migrated once for a whole run, since migrating takes seconds."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.conf import settings

ROOT = Path(__file__).resolve().parents[2]


def shared_folder(config, tmp_path_factory):
    """Common to the xdist workers of this run."""
    folder = tmp_path_factory.getbasetemp()
    return folder.parent if hasattr(config, "workerinput") else folder


@pytest.fixture(scope="session")
def copy_migrated(request, tmp_path_factory):
    """Puts a database with no rows of its own at a path."""
    folder = shared_folder(request.config, tmp_path_factory)
    data = folder / "migrated"
    with (folder / "migrated.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not data.exists():
            kept = {name: it for name, it in os.environ.items() if "REVIEW_INBOX_" not in name}
            environment = kept | {"REVIEW_INBOX_DATA_DIR": str(data)}
            command = [sys.executable, "-m", "inbox", "inbox", "list"]
            subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)

    def copy(path):
        Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.copy(data / "inbox.sqlite3", path)

    return copy


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix, request):
    """pytest-django's hook, which runs just before it makes the tests' database."""
    if _is_sqlite():
        request.getfixturevalue("copy_migrated")(settings.DATABASES["default"]["TEST"]["NAME"])


@pytest.fixture(scope="session")
def django_db_keepdb():
    """So that it takes the copy. The file goes with the tests' data folder."""
    return _is_sqlite()


def _is_sqlite():
    return settings.DATABASES["default"]["ENGINE"].endswith("sqlite3")
