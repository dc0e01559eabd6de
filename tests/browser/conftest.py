import socket

import pytest

from tests.rig.cast import add_inbox


@pytest.fixture
def inbox(cast):
    """An item's page asks the deployment for its thread, so this is a port of ours that refuses."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield add_inbox("payments", f"http://127.0.0.1:{closed.getsockname()[1]}", name="Payments")
