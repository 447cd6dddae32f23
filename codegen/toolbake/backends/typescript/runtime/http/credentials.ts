/**
 * Which of the values that went with a request are secrets. The rules are those of Python's _relaying.py.
 *
 * A result is the model's to read unaltered, so it loses only what is surely a credential. An error
 * loses whatever may be one.
 */

import { bytesOf } from "../bytes.ts";
import { getKey, type Json } from "../json.ts";
import { isWords, LONG, redacted } from "../redaction.ts";
import type { NamedText } from "./styles.ts";

const CREDENTIAL =
  /(auth|authori[sz]ation|authentication|token|secret|passw(or)?d|passphrase|signature|credentials?|sess(ion)?(.?id)?|jwt|key|(\b|_)(sig|sid|pwd|pass|pat))$/i;
const NO_CREDENTIAL = /(sort|order|group|partition|primary|project|idempotency|page|next).?(key|token)$/i;
const NEAR_CREDENTIAL = /auth(?!or(?!i[sz]))|token|secret|passw|session|signature|credential|api.?key/i;
const SETTING = /(mode|type|method|scheme|version|region|scope|user(.?id)?|name|email|expires)$/i;
const DATE_OR_VERSION = /^(\d{4}-\d\d-\d\d([-.][a-z]+)?|v?\d{1,4}(\.\d{1,4})+)$/;

export class Credentials {
  readonly #sure: string[] = [];
  readonly #possible: string[] = [];

  /** `sent` is what the application and the host added to a call. `secrets` were named as such. */
  constructor(sent: NamedText[], secrets: NamedText[]) {
    for (const [name, text] of sent.flatMap(withParts)) {
      if (isCredential(name, text)) this.#sure.push(text);
      else if (text.length >= LONG && !isPlain(text)) this.#possible.push(text);
    }
    for (const [name, text] of secrets.flatMap(withParts)) (isCredential(name, text) || !isPlain(text) ? this.#sure : this.#possible).push(text);
  }

  inResult(text: string): string {
    return redacted(text, [], this.#sure);
  }

  inError<T>(error: T): T {
    return redacted(error, [this.#sure, this.#possible], []);
  }

  /** A link repeats the request's address, where a key can go by any name. */
  inLink(text: string, address: NamedText[]): string {
    return redacted(text, [], [this.#sure, this.#possible.filter((each) => address.some((pair) => pair[1] === each))]);
  }
}

/** The keys and texts that a call has in `full`, and not in the model's own `shown`. */
export function hiddenValues(full: Json, shown: any, name = ""): NamedText[] {
  if (full === null || typeof full === "boolean") return [];
  if (typeof full !== "object") return shown === undefined ? [[name, String(full)]] : [];
  return Object.entries(full).flatMap(([key, member]) => hiddenValues(member, getKey(shown, key), Array.isArray(full) ? name : key));
}

/** `X-Auth-Token` holds one, `X-Auth-Mode` does not, and `X-Auth-Data` may. */
function isCredential(name: string, text: string): boolean {
  if (NO_CREDENTIAL.test(name) || SETTING.test(name)) return false;
  return CREDENTIAL.test(name) || (NEAR_CREDENTIAL.test(name) && text.length >= LONG && !isWords(text));
}

function isPlain(text: string): boolean {
  return (/^[A-Za-z]+$/.test(text) && isWords(text)) || DATE_OR_VERSION.test(text);
}

/** `Bearer abc` also gives `abc`, Basic's base64 the password, and a URL its password. */
function withParts([name, text]: NamedText): NamedText[] {
  const parts: NamedText[] = [[name, text.trim()]];
  const [, inUrl] = /^[\w+]+:\/\/[^/:@]*:([^/@]+)@/.exec(text) ?? [];
  if (inUrl) parts.push(["password", inUrl]);
  const [, scheme = "", token] = /^([A-Za-z][\w-]*) +(\S+)$/.exec(text) ?? [];
  if (!token || !(scheme === "Bearer" || scheme === "Basic" || CREDENTIAL.test(name))) return parts;
  parts.push(["token", token]);
  try {
    const pair = scheme.toLowerCase() === "basic" ? new TextDecoder().decode(bytesOf(atob(token))) : "";
    const [whole, user = "", password = ""] = /^([^:]*):(.*)$/s.exec(pair) ?? [];
    // Some APIs take the key as the user, with no password or a dummy one.
    if (whole) parts.push(["user", user], ["password", password.length <= 1 ? user : password]);
  } catch {
    // It is not base64, so it has no parts.
  }
  return parts;
}
