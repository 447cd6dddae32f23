// Reads calls from standard input, sends each to a loopback server, and prints what arrived or why it was refused.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { api, InvalidArguments } from "./web/index.ts";
import { bind } from "./web/integrations/http.ts";

const { calls, given, root, headers } = JSON.parse(readFileSync(0, "utf8"));
let arrived;
const server = createServer(async (request, response) => {
  const content = (await buffer(request)).toString("latin1");
  arrived = { method: request.method, target: request.url, headers: request.headers, content };
  response.end();
}).listen(0, "127.0.0.1");
await new Promise((resolve) => server.once("listening", resolve));

const bound = bind(api.given(given), { baseUrl: `http://127.0.0.1:${server.address().port}${root}`, headers });
const outcomes = [];
for (const [name, call] of calls) {
  const tool = bound.find((each) => each.name === name);
  try {
    tool.parse(call);
  } catch (error) {
    if (!(error instanceof InvalidArguments)) throw error;
    outcomes.push({ refused: error.message });
    continue;
  }
  await tool.run(call, undefined, { approved: true });
  outcomes.push(arrived);
}
console.log(JSON.stringify(outcomes));
server.close().closeAllConnections();
