/** The words of each kind of fault, with the advice that fits it. They are those of Python's runtime. */

import { fault, isTypeFault, LEAVE_OUT, shortJson, type Fault } from "./faults.ts";
import { SINK_FORMATS } from "./formats.ts";
import { getKey, isObject, type Json, type Path } from "./json.ts";

export const UNKNOWN_KEY = "is not a known key";
const MOST_LISTED = 20;
const UNQUOTE = "send it without quotes";
const ADD_OFFSET = 'add the offset from UTC at the end, such as "Z" or "+02:00"';
const NOT_CONSTRAINTS = "type errorMessage title description default examples deprecated $defs".split(" ");

/** `#` stands for the limit, and `(s)` for a plural. */
export const LIMITS: { [keyword: string]: string } = {
  minimum: "be at least #",
  maximum: "be at most #",
  exclusiveMinimum: "be greater than #",
  exclusiveMaximum: "be less than #",
  multipleOf: "be a multiple of #",
  minLength: "have at least # character(s)",
  maxLength: "have at most # character(s)",
  minItems: "have at least # item(s)",
  maxItems: "have at most # item(s)",
  minProperties: "have at least # key(s)",
  maxProperties: "have at most # key(s)",
  uniqueItems: "have no item repeated",
  pattern: "be text that matches the regex #",
  format: "be in # format",
};
const FORMAT_EXAMPLES: { [format: string]: string } = {
  date: "2027-01-31",
  time: "09:30:00Z",
  "date-time": "2027-01-31T09:30:00Z",
  duration: "P1DT2H",
  email: "name@example.com",
  uri: "https://example.com/a%20b",
  uuid: "123e4567-e89b-12d3-a456-426614174000",
};

export function wrongType(wanted: string[], value: Json, path: Path): Fault {
  const spelled = { number: /^-?\d[\d.eE+-]*$/, array: /^\[/, object: /^\{/, boolean: /^(true|false)$/ };
  const quoted =
    typeof value === "string" && wanted.some((type) => getKey(spelled, type.replace("integer", "number"))?.test(value));
  const advice = quoted ? UNQUOTE : wanted.includes("array") && value !== null ? "send a list, also for one item" : "";
  return fault(path, `must be ${[...new Set(wanted)].join(" or ") || "absent"}, not ${shortJson(value)}`, advice);
}

export function beyondLimit(keyword: string, limit: any, value: Json, path: Path): Fault {
  const words = LIMITS[keyword]!.replace("(s)", limit === 1 ? "" : "s").replace("#", () => limit);
  if (keyword !== "format") return fault(path, `must ${words}`);
  if (SINK_FORMATS.has(limit)) return fault(path, `must be ${SINK_FORMATS.get(limit)![1]}`);
  const local = /^(\d{4}-\d\d-\d\d[Tt])?\d\d:\d\d:\d\d(\.\d+)?$/.exec(value as string);
  if (local && limit === (local[1] ? "date-time" : "time")) return fault(path, `must ${words}`, ADD_OFFSET);
  const example = FORMAT_EXAMPLES[limit];
  const offset = limit.endsWith("time") ? ", with an offset from UTC" : "";
  return fault(path, `must ${words}`, example && `write it like "${example}"${offset}`);
}

export function oneOf(values: Json[]): string {
  return `${values.length === 1 ? "exactly" : "one of"} ${values.map((value) => JSON.stringify(value)).join(", ")}`;
}

export function notListed(values: Json[], value: Json, path: Path): Fault {
  if (!values.length) return fault(path, "has no allowed value at present", LEAVE_OUT);
  const more = values.length > MOST_LISTED ? ` (${values.length - MOST_LISTED} more)` : "";
  const quoted = values.some((each) => typeof each !== "string" && value === shortJson(each));
  const message = `must be ${oneOf(values.slice(0, MOST_LISTED))}${more}, not ${shortJson(value)}`;
  return fault(path, message, quoted ? UNQUOTE : didYouMean(value, values));
}

export function severalMatch(required: string[][], path: Path): Fault {
  const own = required.map((keys) => keys.filter((key) => !required.every((other) => other.includes(key))).sort());
  const distinct = own.every((keys) => keys.length);
  const advice = distinct ? `give only one of ${own.map(listedKeys).join(", ")}` : "make it match exactly one";
  return fault(path, "matches several alternatives", advice);
}

/** `"a"`, or `("a" and "b")`. */
export function listedKeys(keys: string[]): string {
  const text = keys.map((key) => shortJson(key)).join(" and ");
  return keys.length === 1 ? text : `(${text})`;
}

/** Names the known text that shares most pairs of letters with `word`, if it shares half. */
export function didYouMean(word: Json, known: Json[]): string {
  if (typeof word !== "string" || word.length > 100) return "";
  const pairsOf = (text: string) => new Set([...` ${text.toLowerCase()}`].map((c, i, all) => c + (all[i + 1] ?? " ")));
  const own = pairsOf(word);
  let [best, bestScore] = ["", 0.5];
  for (const text of known.filter((each) => typeof each === "string")) {
    const theirs = pairsOf(text);
    const score = (2 * [...own].filter((pair) => theirs.has(pair)).length) / (own.size + theirs.size);
    if (score > bestScore) [best, bestScore] = [`did you mean ${shortJson(text)}?`, score];
  }
  return best;
}

/** The fault in the words of the spec's `errorMessage`, if those are about this fault. */
export function withErrorMessage(schema: { [keyword: string]: any }, keyword: string, plain: Fault, path: Path): Fault {
  let own = schema["errorMessage"];
  if (isObject(own)) {
    own = own[keyword];
    if (isObject(own)) own = getKey(own, String(plain.path.at(-1))); // `required`, by property
  } else if (plain.path.length !== path.length && ["properties", "items", "$ref", "allOf"].includes(keyword)) {
    return plain; // a member's fault, which has words of its own
  } else if (isTypeFault(plain) && Object.keys(schema).some((word) => !NOT_CONSTRAINTS.includes(word))) {
    return plain; // "Give 1 to 5" does not say what is wrong with "3"
  }
  return own ? fault(plain.path, own, [ADD_OFFSET, UNQUOTE].includes(plain.suggestion) ? plain.suggestion : "") : plain;
}
