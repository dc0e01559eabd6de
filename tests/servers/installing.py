"""Installs each server in an environment of its own under .tools/servers."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.rig.programs import TOOLS

HERE = Path(__file__).parent


class CannotInstall(Exception):
    pass


def python_environment(name, version=None):
    """The Python of an environment that holds the packages in pins/NAME.txt."""
    folder, pins = TOOLS / "servers" / name, HERE / "pins" / f"{name}.txt"
    python = folder / "bin" / "python"
    if not _is_installed(folder, pins):
        base = _find_python(version) if version else sys.executable
        if uv := _uv():
            _run(uv, "venv", "--quiet", "--clear", "--python", base, folder)
            _run(uv, "pip", "install", "--quiet", "--python", python, "-r", pins)
        else:
            _run(base, "-m", "venv", "--clear", folder)
            _run(python, "-m", "pip", "install", "--quiet", "--no-compile", "-r", pins)
        shutil.copy(pins, folder / "installed")
    return python


def node_modules():
    folder, pins = TOOLS / "servers" / "javascript", HERE / "javascript" / "package.json"
    if not _is_installed(folder, pins):
        if not shutil.which("npm"):
            raise CannotInstall("The JavaScript server needs Node.js 20.16 or later, with npm.")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(pins, folder)
        _run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund")
        shutil.copy(pins, folder / "installed")
    return folder / "node_modules"


def _is_installed(folder, pins):
    note = folder / "installed"
    return note.exists() and note.read_bytes() == pins.read_bytes()


def _uv():
    return shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)


def _find_python(version):
    own = TOOLS / f"python{version}"
    for name in (own / "bin" / "python", f"python{version}"):
        # A version manager's shim can be there and not work.
        path = shutil.which(name)
        if path and subprocess.run([path, "-V"], capture_output=True).returncode == 0:
            return path
    if shutil.which("micromamba"):
        _run("micromamba", "create", "-qy", "-p", own, "-c", "conda-forge", f"python={version}")
        return own / "bin" / "python"
    if _uv():
        return version  # uv fetches it.
    raise CannotInstall(f"This server needs Python {version}. Install it, or uv, or micromamba.")


def _run(*command):
    if subprocess.run(command).returncode:
        raise CannotInstall(f"This command failed: {' '.join(map(str, command))}")
