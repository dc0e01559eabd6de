"""Real installs of the last commit, with the newest and the oldest packages allowed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.gate import bank
from tests.client.gate.sessions import connected, said
from tests.operations.installation import ROOT, Installation
from tests.rig.programs import TOOLS

OLDEST, NEWEST = "3.11", "3.13"
NO_LANGGRAPH = """
from inbox.client import Client
Client("http://127.0.0.1:8000", "inbox", token="none").run(object(), {}, {})
"""
LIGHT = """
import sys
from review_inbox_client import Approvals, ToolCall
url, token, wait = sys.argv[1:]
approvals = Approvals(url, "tools", token=token, wait=int(wait))
verdict = approvals.request(ToolCall("pay", {"amount": 80}))
assert "inbox" not in sys.modules
print(verdict.outcome, verdict.args or verdict.message)
"""
SHARED_FILES = """
from importlib.metadata import files
main, light = (set(files(name)) for name in ("review-inbox", "review-inbox-client"))
assert {each.name for each in light} >= {"review-inbox-gate", "review-inbox-hook"}
print(sorted(main & light))
"""


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def uv(*arguments):
    program = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)
    assert program, "These checks need uv. Install it."
    return run(program, *arguments)


def python(version):
    """A path, or the bare version for uv to find or fetch."""
    if sys.version.startswith(f"{version}."):
        return sys.executable
    folder = TOOLS / f"python{version}"
    if shutil.which("micromamba") and not folder.exists():
        run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", f"python={version}")
    return folder / "bin/python" if folder.exists() else version


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    uv("build", "--python", sys.executable, "--out-dir", folder, folder / "clone")
    [wheel] = folder.glob("*.whl")  # Built from the source archive, so that is checked too.
    return {"wheel": wheel, "git": f"git+{(folder / 'clone').as_uri()}", "clone": folder / "clone"}


@pytest.fixture
def install(tmp_path):
    def into_a_new_environment(version, *arguments):
        programs = tmp_path / "environment/bin"
        uv("venv", "--python", python(version), programs.parent)
        uv("pip", "install", "--python", programs / "python", *arguments)
        assert run(programs / "python", "-V").startswith(f"Python {version}.")
        return Installation(tmp_path / "elsewhere", [programs / "review-inbox"])

    return into_a_new_environment


def do_the_main_job(installation, deployment):
    agent = deployment.assistant("ask")
    thread = agent.pause({"payload": "Ship it? (yes/no)"})
    with installation.serve(token=installation.admin_token()) as server:
        server.api("/inboxes", {"slug": "ask", "url": agent.url, "graph": agent.id})
        item = server.open_item(thread)["id"]
        server.sign_in()
        server.press_first_button(item)
        server.item(item, "delivered")
        assert server.http.get("/static/styles.css").status_code == 200
        assert server.stop() == 0
    assert agent.answers(thread) == ["yes"]
    assert "unbroken" in installation.run("audit", "verify")
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_does_the_main_job(install, sources, source, version, deployment):
    do_the_main_job(install(version, sources[source]), deployment)


def test_the_version_floors_do_the_main_job(install, sources, deployment):
    listed = ["--requirements", sources["clone"] / "pyproject.toml"]
    extras = ["--extra=notifications", "--extra=sso"]
    oldest = install(OLDEST, "--resolution=lowest-direct", *listed, *extras, sources["wheel"])
    do_the_main_job(oldest, deployment)
    run(oldest.command[0].with_name("python"), "-c", "import apprise, authlib.oidc.core")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_light_client_needs_only_httpx_and_shares_no_file(install, sources, source, tmp_path):
    uv("build", "--python", sys.executable, "-o", tmp_path, sources["clone"] / "inbox/client")
    [wheel] = tmp_path.glob("*.whl")
    light = {"wheel": wheel, "git": f"{sources['git']}#subdirectory=inbox/client"}[source]
    core = install(OLDEST, light)
    python = core.command[0].with_name("python")
    names = {
        line.split()[0].split("=")[0] for line in uv("pip", "freeze", "-p", python).split("\n")
    }
    assert "httpx" in names
    assert not names & {"django", "psycopg", "pydantic", "review-inbox"}

    uv("pip", "install", "--python", python, sources["wheel"])
    assert run(python, "-I", "-c", SHARED_FILES) == "[]"
    admin = core.admin_token()
    core.run("inbox", "add", "tools", "--kind", "push")
    token = core.run("inbox", "token", "tools", "agent").strip()
    with core.serve(token=admin) as server:
        ask = [python, "-I", "-c", LIGHT, server.http.base_url, token]
        assert run(*ask, 10).startswith("waiting This call awaits approval")
        server.api("/items/1/decision", {"answers": [{"choice": "approve"}]})
        assert run(*ask, 60) == "approved {'amount': 80}"
        gate = [python.with_name("review-inbox-gate"), "--url", str(server.http.base_url)]
        gate += ["--inbox", "tools", "--wait", "10", "--", python, bank.__file__]
        assert "review-inbox-client[mcp]" in Installation(tmp_path / "gate", gate).refusal()
        extra = f"review-inbox-client[mcp] @ {wheel.as_uri() if source == 'wheel' else light}"
        uv("pip", "install", "--python", python, extra)
        with connected(gate, {"INBOX_TOKEN": token, "BANK": str(tmp_path)}) as client:
            assert "awaits approval" in said(client.start("pay", amount=5, to="depot"))
            server.api("/items/2/decision", {"answers": [{"choice": "approve"}]})
            assert said(client.start("pay", amount=5, to="depot")) == "Paid 5 to depot."
    uv("pip", "uninstall", "--python", python, "review-inbox-client")
    run(python, "-I", "-c", "from inbox.client import Approvals, Client")


def test_each_missing_extra_says_what_to_install(install, sources):
    core = install(OLDEST, sources["wheel"])
    assert 'pip install ".[demo]"' in core.refusal("demo")
    assert "review-inbox[mcp]" in core.refusal("mcp", "--url=http://a", "--inbox=a", "--", "true")

    core.admin_token()
    core.run("inbox", "add", "pushed", "--kind", "push")
    core.set(OIDC_ISSUER="https://id.invalid", OIDC_CLIENT_ID="inbox", OIDC_ADMIN_GROUPS="admins")
    with core.serve() as server:
        assert ".[sso]" in server.http.get("/login/sso/").text
        server.sign_in()
        assert ".[notifications]" in server.http.get("/inboxes/pushed/notifications/").text
    assert 'pip install ".[sso]"' in server.log.read_text()

    script = [core.command[0].with_name("python"), "-I", "-c", NO_LANGGRAPH]
    client = subprocess.run(script, capture_output=True, text=True, env={"PATH": os.defpath})
    assert "pip install langgraph" in client.stderr
