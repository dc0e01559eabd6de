"""What can be checked of the container files in no time, and with no Docker engine."""

import json
import re
import tomllib

import yaml

from inbox import environment
from inbox.cli.arguments import parser
from tests.operations.installation import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def instruction(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.M)[-1]


def test_the_image_is_not_root_and_gets_all_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel["force-include"], project["project"]["readme"]}
    assert needed < set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M))
    extras = re.search(r'"\.\[(.*)\]"', DOCKERFILE)[1].split(",")
    assert set(extras) <= project["project"]["optional-dependencies"].keys() - {"demo", "dev"}
    assert int(instruction("USER").partition(":")[0]) > 0
    assert parser().parse_args(json.loads(instruction("CMD"))).port == int(instruction("EXPOSE"))


def test_web_and_worker_share_real_settings_and_keys_and_no_secret_has_a_default():
    database, web, worker = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"].values()
    assert parser().parse_args(web["command"]).no_worker
    assert parser().parse_args(worker["command"]).run.endswith(":worker")
    assert web["environment"] == worker["environment"]
    data_folder = re.search(r"REVIEW_INBOX_DATA_DIR=(\S+)", DOCKERFILE)[1]
    assert web["volumes"] == worker["volumes"] == [f"data:{data_folder}"]
    known = {environment.PREFIX + name for name in environment.names_read}
    assert web["environment"].keys() - known == {"PGPASSWORD"}
    for secret in (web["environment"]["PGPASSWORD"], database["environment"]["POSTGRES_PASSWORD"]):
        assert secret.startswith("${POSTGRES_PASSWORD:?")
