"""The built wheel, in an environment that holds only what the wheel asks for."""

import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.operations.installation import PASSWORD, ROOT, Installation


def required_by(package, extras=("",), found=None):
    found = {} if found is None else found
    for needed in map(Requirement, package.requires or ()):
        applies = not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in extras)
        if applies and (key := (needed.name, *needed.extras)) not in found:
            found[key] = distribution(needed.name)
            required_by(found[key], ("", *needed.extras), found)
    return found.values()


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Its dependencies are links to this environment's, so that no index is needed."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = folder.glob("*.whl")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))

    def link(package):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(package.locate_file(name))

    link(distribution("installer"))
    install = [folder / "bin/python", "-I", "-m", "installer", "--no-compile-bytecode", wheel]
    subprocess.run(install, check=True)
    core = list(required_by(PathDistribution(next(packages.glob("review_inbox-*.dist-info")))))
    for package in core:
        link(package)
    return folder / "bin/review-inbox", core


@pytest.fixture
def wheel(environment, tmp_path):
    return Installation(tmp_path, [environment[0]])


def test_a_first_run_serves_pages_and_a_link_that_makes_one_admin(wheel):
    with wheel.serve() as server:
        link = server.printed(r"(/welcome/\S+)\n")
        form = server.http.get(link).text
        made = server.submit(link, username="admin", password=PASSWORD, again=PASSWORD)
        assert made.status_code == 302
        queue = server.http.get("/", follow_redirects=True)
        assert server.http.get("/users/").status_code == 200
        assets = set(re.findall(r'"(/static/[^"]+)"', form + queue.text))
        assert {Path(each.partition("?")[0]).suffix for each in assets} >= {".css", ".js"}
        assert {server.http.get(each).status_code for each in assets} == {200}

        server.http.cookies.clear()
        assert 'name="password"' not in server.http.get(link).text
        missing = server.http.get("/no-such-page/")
        assert (missing.status_code, "URLconf" in missing.text) == (404, False)
        assert server.http.get("/healthz", headers={"Host": "10.0.0.7"}).text == "ok\n"
        assert server.http.get("/readyz", headers={"Host": "10.0.0.7"}).text == "ok\n"
        assert "REVIEW_INBOX_URL" in server.http.get("/", headers={"Host": "10.0.0.7"}).text

        token = wheel.attempt("token", "create", "admin")
        assert re.fullmatch(r"rvi_\S+\n", token.stdout)
        assert token.stderr == ""
        server.http.headers["Authorization"] = f"Bearer {token.stdout.strip()}"
        assert server.api("/items")["items"] == []
        assert server.stop() == 0
    assert server.log.read_text() == ""
    keys = {(wheel.data / name).read_text() for name in ("secret.key", "encryption.key")}
    assert len(keys) == 2
    assert [
        path for path in [wheel.data, *wheel.data.iterdir()] if path.stat().st_mode & 0o77
    ] == []


def test_the_core_install_has_no_elastic_licence(environment):
    def is_elastic(package):
        keys = ("License", "License-Expression", "Classifier")
        return any("Elastic" in each for key in keys for each in package.metadata.get_all(key, []))

    assert is_elastic(distribution("langgraph-api"))
    assert [package.name for package in environment[1] if is_elastic(package)] == []


def test_the_client_is_marked_as_typed(environment):
    assert list(environment[0].parents[1].glob("lib/*/site-packages/inbox/client/py.typed"))


def test_the_light_client_is_the_same_code_under_another_name(environment, tmp_path):
    source = ROOT / "inbox/client"
    build = [sys.executable, "-I", "-m", "hatchling", "build", "--target=wheel", "-d", tmp_path]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    [light], [main] = tmp_path.glob("*.whl"), environment[0].parents[1].glob("*.whl")

    def files(wheel, folder):
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if name.startswith(folder)]
            return {name.removeprefix(folder): archive.read(name) for name in names}

    code = files(light, "review_inbox_client/")
    assert code == files(main, "inbox/client/") != {}
    assert not files(light, "").keys() & files(main, "").keys()
    absolute = re.compile(rb"^\s*(from|import) (inbox|reviewqueue)\b", re.MULTILINE)
    assert [name for name, text in code.items() if absolute.search(text)] == []
    ours, theirs = (tomllib.loads((each / "pyproject.toml").read_text()) for each in (source, ROOT))
    assert ours["project"]["version"] == theirs["project"]["version"]
    assert [Requirement(each).name for each in ours["project"]["dependencies"]] == ["httpx"]
    assert (source / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_without_its_extra_the_demo_says_what_to_install(wheel):
    assert "[demo]" in wheel.refusal("demo")
