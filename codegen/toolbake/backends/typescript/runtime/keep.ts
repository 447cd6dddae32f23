/** Trims a result to the paths of the spec's `keep`. A path passes through lists. */

import { isObject, type Json } from "./json.ts";

/** Text that is a JSON object or list counts as one. */
export function trimmed(result: Json, paths: string[][] | undefined): Json {
  if (!paths) return result;
  if (typeof result !== "string" || !/^\s*[{[]/.test(result)) return kept(result, paths);
  try {
    return JSON.stringify(kept(JSON.parse(result), paths));
  } catch {
    return result;
  }
}

/** `{"id": 1, "owner": {"name": "a", "email": "b"}}` with `[["owner", "name"]]` gives `{"owner": {"name": "a"}}`. */
function kept(value: Json, paths: string[][]): Json {
  if (paths.some((path) => !path.length)) return value;
  if (Array.isArray(value)) return value.map((item) => kept(item, paths));
  if (!isObject(value)) return value;
  const members = Object.entries(value).flatMap(([key, member]) => {
    const below = paths.filter((path) => path[0] === key).map((path) => path.slice(1));
    return below.length ? [[key, kept(member, below)]] : [];
  });
  return Object.fromEntries(members);
}
