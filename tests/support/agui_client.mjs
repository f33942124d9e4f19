// Drives the real AG-UI client: a line of JSON in for each run, and a line out with what the client made of it.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [folder, config] = process.argv.slice(2);
const { HttpAgent } = createRequire(`${folder}/`)("@ag-ui/client");
const agent = new HttpAgent(JSON.parse(config));

let warnings;
console.warn = (...words) => warnings.push(words.join(" "));
console.error = () => {};

for await (const line of createInterface({ input: process.stdin })) {
  const { content, ...parameters } = JSON.parse(line);
  const report = { events: [], warnings: (warnings = []) };
  if (content) agent.addMessage({ id: `user-${agent.messages.length}`, role: "user", content });
  try {
    const { result } = await agent.runAgent(parameters, { onEvent: ({ event }) => void report.events.push(event) });
    report.result = result;
  } catch (error) {
    report.refusal = { status: error.status, message: error.message, ...error.payload };
  }
  console.log(JSON.stringify({ ...report, messages: agent.messages, interrupts: agent.pendingInterrupts }));
}
