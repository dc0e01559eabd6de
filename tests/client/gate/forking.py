"""Starts gates by forking, since each would otherwise spend two seconds on importing `mcp`.

`serve FD` imports once, and listens. `SOCKET ARGUMENTS...` stands in for review-inbox-gate: it
hands its streams to a new process, notes that one's id in $GATE_PID, and ends as that one does.
"""

import json
import os
import signal
import socket
import sys


def serve(listener):
    from inbox.client.gate import command, relay  # noqa: F401

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        caller, _ = listener.accept()
        if not os.fork():
            break
        caller.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    message, streams, _, _ = socket.recv_fds(caller, 1 << 20, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    arguments, environment = json.loads(message)
    os.environ.clear()
    os.environ.update(environment)
    with open(environment["GATE_PID"], "w") as note:
        note.write(str(os.getpid()))
    caller.send(bytes([command.main(arguments)]))


def stand_in(address, arguments):
    with socket.socket(socket.AF_UNIX) as gate:
        gate.connect(address)
        socket.send_fds(gate, [json.dumps([arguments, dict(os.environ)]).encode()], [0, 1, 2])
        return int.from_bytes(gate.recv(1) or b"\xff")


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(socket.socket(fileno=int(sys.argv[2])))
    else:
        sys.exit(stand_in(sys.argv[1], sys.argv[2:]))
