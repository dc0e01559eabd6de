"""An agent on MLflow's own server. Like Databricks' banking example, only "denied" stops it."""

import mlflow
from mlflow.genai.agent_server import AgentServer, invoke
from mlflow.types.responses import ResponsesAgentRequest, ResponsesAgentResponse

mlflow.tracing.disable()
acted = {}


@invoke()
async def take_result(request: ResponsesAgentRequest) -> ResponsesAgentResponse:
    thread_id = request.custom_inputs["thread_id"]
    result = request.custom_inputs["background_check_result"]
    stage = "DENIED" if result["status"] == "denied" else "CONFIRM"
    acted.setdefault(thread_id, []).append([stage, result["details"]])
    if thread_id == "raises":
        raise RuntimeError("It failed after it had acted.")
    return ResponsesAgentResponse(output=[])


app = AgentServer("ResponsesAgent").app
app.get("/acted")(lambda: acted)
app.get("/info")(lambda: {"up": True})  # The tests wait for this.
