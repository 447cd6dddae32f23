/**
 * Cuts a value into pages. Each is valid JSON of the value's shape, and together they are all of it.
 *
 * A position is the way to where a page starts: the index of a member at each level, and last
 * perhaps an offset into a text. The rules and the estimate of tokens are those of Python's pages.py.
 */

import { hasMembers, isObject, type Json, type JsonObject } from "./json.ts";

export type Position = readonly number[];
/** Says how to go on from a position. */
type Advice = (position: Position) => string;

/** Keys that lead on to the service's next page. They come last, after all the rows. */
export const CURSOR = /next|cursor|continuation|page_?token|has_?more|^after$|^links?$|pag(ination|ing)|page_?info/i;

const CUT = "…";
/** A token of the estimate seldom spans more. */
const CHARACTERS_PER_TOKEN = 20;
/** Tokens that the note of a cut takes, with its handle. */
const NOTE = 45;
/** Tokens of the value on a page, whatever the limit. */
const LEAST = 8;
const ROUNDS = 8;
const DEEPEST = 12;
const MOST_SORTED_KEYS = 200;
/** A run of Latin letters, up to three digits, a run of punctuation, or any one other character. */
const PIECE = /[A-Za-z]{1,12}|[0-9]{1,3}|[!-/:-@[-`{-~]{1,8}|[\u00c0-\u052f]{1,3}|\s{4,16}|\S/gu;

export class BadPosition extends Error {}

export function fits(text: string, limit: number): boolean {
  return text.length <= limit || tokensUpTo(text, limit) <= limit;
}

/** As JSON text, the most from `start` on that fits in `limit` tokens. The costs of the parts do not add up exactly, so the budget is tuned. */
export function page(value: Json, start: Position, limit: number, advice: Advice): string {
  if (!start.length && cost(value, limit) <= limit && fits(JSON.stringify(value), limit)) return JSON.stringify(value);
  let [best, budget] = ["", Math.max(limit - NOTE, LEAST)];
  for (let round = 0; round < ROUNDS; round++) {
    const cutter = new Cutter(budget, limit, advice);
    const text = JSON.stringify(cutter.part(value, start, []));
    const used = estimateTokens(text);
    if (used <= limit) {
      if (text.length > best.length) best = text;
      if (used > 0.9 * limit || !cutter.isCut || budget >= 2 * limit) break;
    } else if (budget === LEAST) break;
    budget = Math.max(Math.min(Math.floor((0.95 * budget * limit) / used), 2 * limit), LEAST);
  }
  return best || JSON.stringify(new Cutter(LEAST, limit, advice).part(value, start, []));
}

/** Makes one page. It always takes something, so that every page gets further. */
class Cutter {
  isCut = false;
  #room: number;
  readonly #budget: number;
  readonly #limit: number;
  readonly #advice: Advice;

  constructor(budget: number, limit: number, advice: Advice) {
    this.#budget = this.#room = budget;
    this.#limit = limit;
    this.#advice = advice;
  }

  /** Of the value that is at `path`, what fits from `start` on. */
  part(value: Json, start: Position, path: Position): Json {
    if (hasMembers(value)) {
      if (!this.#isAwkward(value, path.length)) return this.#members(value, start, path);
      value = JSON.stringify(value);
    }
    if (typeof value === "string" && start.length < 2) return this.#text(value, start[0] ?? 0, path);
    if (start.length) throw new BadPosition();
    this.#room -= cost(value, this.#room);
    return value;
  }

  /** Whether the keys and notes around a part could fill a page. It is then cut as text. */
  #isAwkward(value: Json, depth: number): boolean {
    const deepest = Math.min(Math.max(Math.floor(this.#limit / 30), 3), DEEPEST);
    const longest = Math.max(this.#limit / (2 * deepest), 30);
    return depth >= deepest || (isObject(value) && Object.keys(value).some((key) => key.length > longest));
  }

  #members(value: any, [first = 0, ...below]: Position, path: Position): Json {
    const keys = Array.isArray(value) ? undefined : this.#ordered(value);
    const count: number = (keys ?? value).length;
    if (first && first >= count) throw new BadPosition();
    const kept: [key: string | number, member: Json][] = [];
    for (let index = first; index < count && !this.isCut; index++) {
      const key = keys?.[index] ?? index;
      const [member, inside] = [value[key], kept.length ? [] : below];
      const label = keys ? cost(key, this.#room) : 0;
      const whole = label + cost(member, this.#room);
      if (!inside.length && whole <= this.#room) {
        this.#room -= whole;
        kept.push([key, member]);
        continue;
      }
      // A row stays in one piece, unless it is too large for any page.
      const splits = keys || cost(member, this.#budget) > this.#budget;
      if (kept.length && !(splits && this.#room > this.#budget / 2)) break;
      this.#room -= label;
      kept.push([key, this.part(member, inside, [...path, index])]);
    }
    const [end, unit] = [first + kept.length, keys ? "keys" : "items"];
    const extent = first ? `${unit} ${first + 1} to ${end} of ${count}` : `the first ${end} of ${count} ${unit}`;
    const note = end < count ? this.#note(extent, [...path, end]) : first && !keys ? `[${extent}]` : "";
    if (!keys) return [...kept.map(([, member]) => member), ...(note ? [`${CUT} ${note}`] : [])];
    let mark = CUT;
    while (Object.hasOwn(value, mark)) mark += CUT;
    return Object.fromEntries(note ? [...kept, [mark, note]] : kept);
  }

  /** Small members first, since they say what the large ones are. */
  #ordered(fields: JsonObject): string[] {
    const keys = Object.keys(fields);
    if (keys.length > MOST_SORTED_KEYS) return keys;
    const small = Math.max(Math.floor(this.#limit / 10), NOTE);
    const ranks = keys.map((key) => {
      const isSmall = cost(fields[key]!, small) <= small;
      return CURSOR.test(key) || (isSmall && holdsCursor(fields[key]!)) ? 2 : isSmall ? 0 : 1;
    });
    return [0, 1, 2].flatMap((rank) => keys.filter((_key, index) => ranks[index] === rank));
  }

  #text(text: string, start: number, path: Position): string {
    if (start > text.length) throw new BadPosition();
    const room = Math.max(this.#room, LEAST);
    const head = text.slice(start, start + room * CHARACTERS_PER_TOKEN);
    let [size, most] = [0, head.length];
    while (size < most) {
      const middle = Math.ceil((size + most) / 2);
      if (estimateTokens(JSON.stringify(head.slice(0, middle))) <= room) size = middle;
      else most = middle - 1;
    }
    if (start + size >= text.length) {
      this.#room -= cost(head, room);
      return head;
    }
    // No line or word is parted if that can be, and never a character.
    const gap = ["\n", " ", ","].map((each) => head.lastIndexOf(each, size - 1)).find((at) => at >= size >> 1);
    let end = start + Math.max(gap === undefined ? size : gap + 1, 1);
    if (text.codePointAt(end - 1)! > 0xffff) end += end - start > 1 ? -1 : 1;
    return `${text.slice(start, end)}${CUT} ${this.#note(`${text.length} characters in all`, [...path, end])}`;
  }

  /** The innermost cut, which is made first, says how to go on. */
  #note(extent: string, position: Position): string {
    const advice = this.isCut ? "" : `; ${this.#advice(position)}`;
    this.isCut = true;
    return `[cut: ${extent}${advice}]`;
  }
}

/** As in `"meta": {"next_cursor": ...}`. */
function holdsCursor(value: Json): boolean {
  return isObject(value) && Object.entries(value).some(([key, member]) => CURSOR.test(key) || holdsCursor(member));
}

function estimateTokens(text: string): number {
  const count = (within: string, pattern: RegExp) => within.match(pattern)?.length ?? 0;
  let tokens = count(text, PIECE);
  for (const run of text.match(/[A-Za-z0-9+/_-]{24}[A-Za-z0-9+/_-]*/g) ?? []) {
    // Base64 changes case every second letter, and a tokenizer knows no words in it.
    if (3 * count(run, /[A-Z]?[a-z]+|[A-Z]+|[0-9]+/g) > run.length) tokens += Math.max(Math.floor((run.length * 7) / 10) - count(run, PIECE), 0);
  }
  return tokens;
}

/** The estimate, or some number above `cap` if it is larger. */
function tokensUpTo(text: string, cap: number): number {
  const head = text.slice(0, (cap + 1) * CHARACTERS_PER_TOKEN);
  const count = estimateTokens(head);
  return count > cap || head.length === text.length ? count : estimateTokens(text);
}

/** About the tokens of a value as JSON. The count stops once it is above `cap`. */
function cost(value: Json, cap: number): number {
  let total = 0;
  cap = Math.max(cap, 0);
  const isOver = (part: Json): boolean => {
    total += hasMembers(part) ? 1 : 1 + tokensUpTo(typeof part === "string" ? part : JSON.stringify(part), cap);
    if (total > cap || !hasMembers(part)) return total > cap;
    return Array.isArray(part) ? part.some(isOver) : Object.keys(part).some((key) => isOver(key) || isOver(part[key]!));
  };
  isOver(value);
  return Math.min(total, cap + 1);
}
