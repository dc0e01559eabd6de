"""The light half of benchmarks/limits.py."""

import sys

from benchmarks import limits


def test_a_real_server_holds_its_limits_under_a_cap_on_memory(installed, deployment):
    with installed.serve(token=installed.token) as server:
        if sys.platform == "linux":
            server.cap_memory(limits.MEMORY_CAP)
        server.sign_in()
        for check in limits.LIGHT:
            check(server, deployment)
        assert "Traceback" not in server.log.read_text()
        assert "ERROR" not in server.log.read_text()
