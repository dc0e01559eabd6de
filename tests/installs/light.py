"""The light wheel of the last commit, alone in an environment of its own."""

import sys

from tests.installs.from_clean import run, uv
from tests.operations.installation import ROOT


def install_light(folder, extra):
    """Gives the environment's Python."""
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    uv("build", "--python", sys.executable, "-o", folder, folder / "clone/inbox/client")
    [wheel] = folder.glob("*.whl")
    python = folder / "environment/bin/python"
    uv("venv", "--python", sys.executable, python.parents[1])
    uv("pip", "install", "--python", python, f"review-inbox-client[{extra}] @ {wheel.as_uri()}")
    names = {
        line.split()[0].split("=")[0] for line in uv("pip", "freeze", "-p", python).split("\n")
    }
    assert "review-inbox-client" in names
    assert not names & {"django", "psycopg", "review-inbox"}
    return python
