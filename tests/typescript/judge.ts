// Reads cases from standard input, and prints what `decode` and `parse` make of each.
import { readFileSync } from "node:fs";
import * as generated from "./web/_runtime/index.ts";
import * as targets from "./web/targets.ts";

Error.stackTraceLimit = 0; // most cases are refused, and a stack is most of what that costs
const cases: string[][] = JSON.parse(readFileSync(0, "utf8"));
const all: any = { targets };
for (const name of new Set(cases.map(([name]) => name))) all[name] = await import(`./web/toolsets/${name}.ts`);
const outcomes = cases.map(([toolset, key, target, text, options]) => {
  const { given, repair } = JSON.parse(options);
  const tool = given ? all[toolset].TOOLS[key].given(given) : all[toolset].TOOLS[key];
  const call = [text, all.targets[target], { repair }];
  try {
    return { decoded: tool.decode(...call), parsed: tool.parse(...call) };
  } catch (error) {
    if (!(error instanceof generated.InvalidArguments)) throw error;
    return { faults: error.faults.map(({ path, message, suggestion }) => [path, message, suggestion]) };
  }
});
console.log(JSON.stringify(outcomes));
