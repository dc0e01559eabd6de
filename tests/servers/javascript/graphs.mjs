// The graphs of tests/graphs in JavaScript, with the same inputs and the same record.
import { appendFileSync } from "node:fs";
import { join } from "node:path";

import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Annotation, END, START, Send, StateGraph, interrupt } from "@langchain/langgraph";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { z } from "zod";

const KEYS = ["payload", "payloads", "first", "second", "amount", "paid"];
const State = Annotation.Root({
  ...Object.fromEntries(KEYS.map((key) => [key, Annotation()])),
  answers: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});

function record(config, asked, answer) {
  const { tenant, thread_id } = config.configurable;
  const entry = {
    asked,
    answer,
    context: config.context ?? {},
    configurable: { tenant },
    recursion_limit: config.recursionLimit,
  };
  const path = join(process.env.REVIEW_INBOX_TEST_RECORDS, `${thread_id}.jsonl`);
  appendFileSync(path, `${JSON.stringify(entry)}\n`);
}

function takeAnswer(payload) {
  const answer = interrupt(payload);
  if (answer === "boom") throw new Error("The graph cannot use the answer 'boom'");
  return answer;
}

// The node starts over at each resume, so it acts only once it has every answer.
function asks(...keys) {
  return (state, config) => {
    const answers = keys.map((key) => takeAnswer(state[key]));
    keys.forEach((key, index) => record(config, state[key], answers[index]));
    return { answers };
  };
}

function chain(nodes, options) {
  const [first] = Object.keys(nodes);
  return new StateGraph(State).addSequence(nodes).addEdge(START, first).compile(options);
}

function fail() {
  throw new Error("The ledger is closed");
}

function pay(state, config) {
  record(config, null, state.amount);
  return { paid: true };
}

function fanOut(state) {
  return state.payloads.map((payload) => new Send("ask", { payload }));
}

export const ask = chain({ ask: asks("payload") });
export const two_nodes = chain({ ask_first: asks("first"), ask_second: asks("second") });
export const two_in_one = chain({ ask: asks("first", "second") });
export const ask_twice = chain({ ask: asks("payload", "payload") });
export const loop = new StateGraph(State)
  .addNode("ask", asks("payload"))
  .addEdge(START, "ask")
  .addConditionalEdges("ask", (state) => (state.answers.at(-1) === "done" ? END : "ask"))
  .compile();
export const subgraph = chain({ child: two_nodes });
export const fails_later = chain({ ask: asks("payload"), fail });
export const parallel = new StateGraph(State)
  .addNode("ask", asks("payload"))
  .addConditionalEdges(START, fanOut, ["ask"])
  .compile();
export const parallel_subgraph = chain({ child: parallel });
export const breakpoint = chain(
  { prepare: () => ({ paid: false }), pay },
  { interruptBefore: ["pay"] },
);
export const nested_breakpoint = chain({ child: breakpoint });

class ScriptedModel extends BaseChatModel {
  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    const amounts = messages.some((each) => each.type === "tool")
      ? []
      : messages.find((each) => each.type === "human").text.split(" ");
    const tool_calls = amounts.map((amount) => ({
      id: `call_${amount}`,
      name: "pay",
      args: { amount: Number(amount) },
    }));
    return { generations: [{ text: "", message: new AIMessage({ content: "", tool_calls }) }] };
  }
}

const payTool = tool(
  (args, config) => {
    record(config, null, args);
    return "Paid.";
  },
  { name: "pay", description: "Pays an amount.", schema: z.object({ amount: z.number() }) },
);

export const middleware = createAgent({
  model: new ScriptedModel({}),
  tools: [payTool],
  middleware: [humanInTheLoopMiddleware({ interruptOn: { pay: true } })],
}).graph;
