"""docs/nginx.conf in real nginx, with TLS. Only its addresses and paths are changed."""

import json
import os
import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from inbox.demo.server import free_port
from inbox.server.admission import REFUSALS
from reviewqueue.lib.jsontext import MAX_BYTES
from tests.operations.installation import ROOT, Installation
from tests.rig.desk import eventually

MAIN = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
    include site.conf;
}
"""
CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key.pem "
    "-out certificate.pem -subj /CN=inbox -addext subjectAltName=IP:127.0.0.1"
)


@contextmanager
def nginx(folder, *, plain, secure, upstream):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert program, "This check needs nginx. Install it."
    site = (ROOT / "docs/nginx.conf").read_text()
    for shipped, here in {
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{secure}",
        "127.0.0.1:8000": f"127.0.0.1:{upstream}",
        "/etc/ssl/review-inbox": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        assert shipped in site
        site = site.replace(shipped, here)
    (folder / "site.conf").write_text(site)
    (folder / "nginx.conf").write_text(MAIN)
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", secure)) == 0

    command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command, env={"PATH": os.defpath}) as process:
        try:
            eventually(is_listening, "nginx to listen")
            yield ssl.create_default_context(cafile=folder / "certificate.pem")
        finally:
            process.terminate()


def test_everything_works_through_the_shipped_configuration(tmp_path):
    installed = Installation(tmp_path / "installed")
    ports = {name: free_port() for name in ("plain", "secure", "upstream")}
    url = f"https://127.0.0.1:{ports['secure']}"
    headers = {"Authorization": f"Bearer {installed.admin_token()}", "Origin": url}
    installed.set(URL=url)
    with (
        nginx(tmp_path, **ports) as trust,
        installed.serve("--port", str(ports["upstream"])) as server,
        httpx.Client(base_url=url, headers=headers, verify=trust, trust_env=False) as http,
        ThreadPoolExecutor() as pool,
    ):
        server.http, http.timeout = http, 60
        moved = http.get(f"http://127.0.0.1:{ports['plain']}/history/")
        assert moved.headers["Location"] == "https://inbox.example.com/history/"
        server.sign_in()
        assert all(cookie.secure for cookie in http.cookies.jar)
        assert "max-age" in http.get("/history/").headers["Strict-Transport-Security"]
        server.api("/inboxes", {"slug": "cargo", "kind": "push"})
        http.patch("/api/v1/inboxes/cargo", json={"undo_seconds": 0}).raise_for_status()
        items = "/inboxes/cargo/items"

        with http.stream("GET", "/stream/") as stream:
            events = stream.iter_lines()
            assert "data: change" in events
            item = server.api(items, {"key": "small", "payload": "Rebook? (yes/no)"})["id"]
            assert "data: change" in events  # Held in a buffer, the first would have come last.
        poll = pool.submit(server.api, f"{items}/{item}/answer?wait=30")
        server.press_first_button(item)
        assert poll.result()["resume"] == "yes"

        export = http.get("/history/events/export/?format=jsonl")
        assert export.headers["Transfer-Encoding"] == "chunked"
        assert "end" in json.loads(export.text.splitlines()[-1])

        large = {"key": "large", "payload": "x" * (MAX_BYTES - 100)}
        assert server.api(items, large)["status"] == "open"
        refused = http.post(f"/api/v1{items}", content=bytes(MAX_BYTES + 1))
        assert (refused.status_code, refused.json()) == (413, {"detail": REFUSALS[413]})

        for path in ("/welcome/SECRET/", "/hooks/1/SECRET", "/history/?person=SECRET"):
            http.get(path, headers={"Referer": f"{url}/welcome/SECRET/"})
    logs = "".join(each.read_text() for each in tmp_path.glob("*.log"))
    assert ("/welcome/-" in logs, "SECRET" in logs) == (True, False)
