"""A deepagents agent that hands a release to a subagent, which needs approval to deploy."""

from typing import Any

from deepagents import SubAgent, create_deep_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool

from inbox.demo.scripted import ScriptedModel


@tool
def deploy_service(service: str, version: str, traffic_percent: int) -> str:
    """Send a share of production traffic to a new version of a service."""
    return f"Deployed {service} {version} to {traffic_percent}% of traffic."


def delegate(request: HumanMessage) -> list[dict[str, Any]]:
    return [{"name": "task", "args": {"subagent_type": "deployer", "description": request.text}}]


def deploy(request: HumanMessage) -> list[dict[str, Any]]:
    _, service, version = request.text.split()  # "Release SERVICE VERSION"
    args = {"service": service, "version": version, "traffic_percent": 10}
    return [{"name": "deploy_service", "args": args}]


deployer: SubAgent = {
    "name": "deployer",
    "description": "Deploys a tested version of a service.",
    "system_prompt": "Deploy to a small share of traffic first.",
    "model": ScriptedModel(plan=deploy),
    "tools": [deploy_service],
    "interrupt_on": {
        "deploy_service": {
            "allowed_decisions": ["approve", "edit", "reject"],
            "description": (
                "Canary release to production\n\nThe build passed its tests and has run on staging "
                "for a day. It rolls back by itself if more than 1% of requests fail."
            ),
        }
    },
}
graph = create_deep_agent(ScriptedModel(plan=delegate), subagents=[deployer])
