/**
 * A spec's regex, as JavaScript's `u` flag wants it, with the meaning that it has in Python.
 *
 * Specs may hold a little more than that flag takes: `(?i)^a\-b$` becomes `(?i:^a-b$)`.
 */

const WORD = String.raw`[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]`;
const OUTSIDE_A_CLASS: { [token: string]: string } = {
  "\\A": "(?<![^])",
  "\\z": "(?![^])",
  "\\b": `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`,
  "\\B": `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD}))`,
  "(?P<": "(?<",
  "]": "\\]",
  "}": "\\}",
};
const ESCAPE = String.raw`\\(?:[pPxu]\{[^}]*\}|[pPc].|x..|u....|k<\w+>|\d+|[^])`;
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[\^?\]?(?:\\[^]|[^\\\]])*\]|\(\?(?:P<|[a-zA-Z-]+[:)]|)|(?:[*+?]|\{\d+,?\d*\})[?+]?|[^]`,
  "gu",
);

export function javaScriptPattern(pattern: string): string {
  // For each open group, the flags that `(?i)` has set in it. They hold until it closes.
  const groups: string[][] = [[]];
  const close = () => ")".repeat(groups.at(-1)!.length);
  let source = "";
  let atom = 0; // where the piece that a quantifier would repeat begins
  let verbose = false;
  const starts: number[] = [];
  for (const token of pattern.replace(/\(\?P=(\w+)\)/g, "\\k<$1>").match(TOKEN) ?? []) {
    const flags = /^\(\?([a-zA-Z-]+)([:)])$/.exec(token);
    if (/^([*+?]|\{\d)/.test(token)) {
      // A possessive `a++` gives nothing back; JavaScript has only the plain form.
      source = `${source.slice(0, atom)}(?:${source.slice(atom)})${token.replace(/(.)\+$/, "$1")}`;
      continue;
    }
    if (verbose && /^\s$/.test(token)) continue;
    atom = source.length;
    if (flags) verbose ||= /^[^-]*x/.test(flags[1]!);
    const opening = flags && `(?${flags[1]!.replace(/[^im-]/g, "").replace(/-$/, "")}:`;
    if (opening && flags[2] === ")") {
      groups.at(-1)!.push(opening);
      source += opening;
    } else if (token[0] === "(") {
      groups.push([]);
      starts.push(source.length);
      source += opening ?? OUTSIDE_A_CLASS[token] ?? token;
    } else if (token === ")") {
      source += `${close()})`;
      groups.pop();
      atom = starts.pop()!;
    } else if (token === "|") {
      source += `${close()}|${groups.at(-1)!.join("")}`;
    } else if (token[0] === "[") {
      source += token.replace(/^(\[\^?)\]/, "$1\\]").replace(new RegExp(ESCAPE, "gu"), escape);
    } else {
      source += OUTSIDE_A_CLASS[token] ?? (token[0] === "\\" ? escape(token) : token);
    }
  }
  return source + close();
}

function escape(token: string): string {
  if (/^\\[pP]/.test(token)) return unicodeProperty(token);
  if (token.startsWith("\\x{")) return `\\u${token.slice(2)}`;
  return /^\\[a-zA-Z0-9]/.test(token) ? token : `\\u{${token.codePointAt(1)!.toString(16)}}`;
}

/** `\pL`, `\p{letter}` and `\p{Greek}` become `\p{L}`, `\p{Letter}` and `\p{Script=Greek}`. */
function unicodeProperty(token: string): string {
  const name = token.slice(2).replace(/[{}]/g, "");
  const capitalized = name.replace(/(?<![a-zA-Z])[a-z]/g, (letter) => letter.toUpperCase());
  const spellings = [name, capitalized, `Script=${capitalized}`];
  return spellings.map((each) => `${token.slice(0, 2)}{${each}}`).find(isRegex) ?? token;
}

export function isRegex(source: string): boolean {
  try {
    return Boolean(new RegExp(source, "u"));
  } catch {
    return false;
  }
}
