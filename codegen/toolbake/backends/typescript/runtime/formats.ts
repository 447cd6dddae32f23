/**
 * The string formats that are checked. Any other format is only an annotation.
 *
 * Where the library's check differs from Python's, this has one that does not.
 */

import { format as builtIn } from "@cfworker/json-schema";

type Check = (text: string) => boolean;

const library = (name: string): Check => builtIn[name]!;
const matches = (regex: RegExp): Check => (text) => regex.test(text);

const isIpv4 = matches(/^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/);
const isIpv6: Check = (text) =>
  library("ipv6")(text) && (!text.includes(".") || isIpv4(text.slice(text.lastIndexOf(":") + 1)));

// RFC 3986. The groups are the scheme, the content of a host's brackets, and the path.
const run = (more: string) => `[\\w.~!$&'()*+,;=%${more}-]*`;
const AUTHORITY = `//(?:${run(":")}@)?(?:\\[(${run(":")})\\]|${run("")})(?::\\d*)?(?![^/?#])`;
const URI_REFERENCE = new RegExp(
  `^([a-z][a-z0-9+.-]*:)?(?:${AUTHORITY}|(?!//))(${run(":@/")})(?:\\?${run(":@/?")})?(?:#${run(":@/?")})?$`,
  "i",
);

function isUriReference(text: string, absolute = false): boolean {
  const [whole, scheme, address, path = ""] = URI_REFERENCE.exec(text) ?? [];
  return (
    whole !== undefined &&
    !/%(?![0-9a-f]{2})/i.test(text) &&
    (address === undefined || isIpv6(address) || /^v[0-9a-f]+\.[^%]+$/i.test(address)) &&
    (scheme !== undefined || !(absolute || /^[^/]*:/.test(path)))
  );
}

const isUri: Check = (text) => isUriReference(text, true);
// An IRI is a URI that may hold these characters wherever a percent escape may stand.
const IRI_CHARACTERS = /[\u00a0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef\u{10000}-\u{efffd}]/gu;
const asUri = (text: string) =>
  text.replace(IRI_CHARACTERS, "%20").replace(/\?[^#]*/, (query) => query.replace(/\p{Co}/gu, "%20"));

// Host names: RFC 1123, and IDNA2008 for labels beyond ASCII.
const ASCII_LABEL = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/i;
// RFC 5892: the characters of a label, its exceptions, and those that depend on their neighbours.
const UNICODE_LABEL = /^(?![\p{M}-]|..--)[\p{Ll}\p{Lo}\p{Lm}\p{Mn}\p{Mc}\p{Nd}\u06fd\u06fe\u0f0b\u3007\u00b7\u0375\u05f3\u05f4\u30fb\u200c\u200d-]+(?<!-)$/u;
const DISALLOWED = /[\u0640\u07fa\u302e\u302f\u3031-\u3035\u303b]/;
const MISPLACED = /[a-z0-9]\u200c|(?<!l)\u00b7|\u00b7(?!l)|\u0375(?!\p{Script=Greek})|(?<!\p{Script=Hebrew})[\u05f3\u05f4]/u;
const RIGHT_TO_LEFT = /[\u0590-\u06ef\u06fa-\u08ff]/;
const LEFT_TO_RIGHT = /(?![\u0590-\u08ff])[\p{Ll}\p{Lu}\p{Lo}]/u;
const JAPANESE = /[\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Han}]/u;

function isHostname(text: string): boolean {
  const labels = text.split(".");
  if (text.length > 253 || !labels.every(isAsciiLabel)) return false;
  // RFC 5893: beside right-to-left text no label starts with a digit, or mixes directions.
  const decoded = labels.map((label) => (/^xn--/i.test(label) ? fromPunycode(label.slice(4)) : label));
  const mixed = (label: string) => RIGHT_TO_LEFT.test(label) && LEFT_TO_RIGHT.test(label);
  return !RIGHT_TO_LEFT.test(decoded.join("")) || !decoded.some((label) => /^\p{Nd}/u.test(label) || mixed(label));
}

function isIdnHostname(text: string): boolean {
  if (text.length > 253) return false;
  const labels = text.split(/[.\u3002\uff0e\uff61]/);
  return isHostname(labels.map((label) => (/^[\0-\x7f]*$/.test(label) ? label : toAscii(label))).join("."));
}

function isAsciiLabel(label: string): boolean {
  if (!ASCII_LABEL.test(label)) return false;
  if (!/^xn--/i.test(label)) return label.slice(2, 4) !== "--";
  const unicode = fromPunycode(label.slice(4).toLowerCase());
  return (
    UNICODE_LABEL.test(unicode) &&
    !DISALLOWED.test(unicode) &&
    !MISPLACED.test(unicode) &&
    (!unicode.includes("\u30fb") || JAPANESE.test(unicode)) &&
    !(/[\u0660-\u0669]/.test(unicode) && /[\u06f0-\u06f9]/.test(unicode)) &&
    toAscii(unicode) === label.toLowerCase()
  );
}

/** The URL parser also applies the rules on joiners. */
function toAscii(label: string): string {
  const host = /[/\\?#@:%\s]/.test(label) ? undefined : URL.parse(`http://${label}.a`)?.hostname;
  return host?.slice(0, -2) ?? "";
}

/** RFC 3492: "bcher-kva" gives "bücher". Text that is not Punycode gives "". `URL` only encodes. */
function fromPunycode(text: string): string {
  const end = text.lastIndexOf("-");
  const output = [...text.slice(0, Math.max(end, 0))];
  let [point, index, bias] = [128, 0, 72];
  for (let at = end + 1; at < text.length; index++) {
    const start = index;
    for (let weight = 1, step = 36; ; step += 36) {
      const digit = (parseInt(text[at++] ?? "", 36) + 26) % 36;
      if (Number.isNaN(digit)) return "";
      index += digit * weight;
      const threshold = Math.min(Math.max(step - bias, 1), 26);
      if (digit < threshold) break;
      weight *= 36 - threshold;
    }
    const length = output.length + 1;
    let delta = Math.floor((index - start) / (start ? 2 : 700));
    delta += Math.floor(delta / length);
    for (bias = 0; delta > 455; bias += 36) delta = Math.floor(delta / 35);
    bias += Math.floor((36 * delta) / (delta + 38));
    point += Math.floor(index / length);
    index %= length;
    if (point > 0x10ffff) return "";
    output.splice(index, 0, String.fromCodePoint(point));
  }
  return output.join("");
}

function isEmail(text: string, isDomain: Check): boolean {
  const at = text.lastIndexOf("@");
  const [local, domain] = [text.slice(0, Math.max(at, 0)), text.slice(at + 1)];
  const [, v6, address] = /^\[(IPv6:)?(.*)\]$/.exec(domain) ?? [];
  // The library judges the local part, in ASCII alone.
  const ascii = local.replace(/[^\0-\x7f]/gu, "a");
  return library("email")(`${ascii}@a`) && (address === undefined ? isDomain(domain) : (v6 ? isIpv6 : isIpv4)(address));
}

function isRegex(text: string): boolean {
  try {
    // Python takes a backslash before any punctuation, and the `u` flag does not.
    return Boolean(new RegExp(text.replace(/\\[^a-zA-Z0-9\x80-\uffff]/g, "_"), "u"));
  } catch {
    return false;
  }
}

/** The formats for values bound for a shell, SQL or the file system, each with its rule in words. */
export const SINK_FORMATS = new Map<string, [Check, string]>([
  [
    "shell-safe",
    [
      matches(/^(?![=-])[\p{L}\p{N}_@%+=:,./-]+$/u),
      "one word of letters, digits and _@%+=:,./- that does not start with - or =",
    ],
  ],
  [
    "sql-identifier",
    [
      matches(/^[A-Za-z_]\w{0,62}$/),
      "an SQL identifier: up to 63 ASCII letters, digits and _, not starting with a digit",
    ],
  ],
  [
    "relative-path",
    [
      (text) => text !== "" && !/^[/\\~]|[:\0-\x1f\x7f]|(?:^|[/\\])\.\.[. ]*(?:[/\\]|$)/.test(text),
      'a relative path inside its folder, with no ".." and no ":"',
    ],
  ],
]);

export const FORMATS = new Map<string, Check>([
  ..."date time duration uuid uri-template json-pointer relative-json-pointer"
    .split(" ")
    .map((name) => [name, library(name)] as const),
  ["date-time", (text) => !/\s/.test(text) && library("date-time")(text)],
  ["email", (text) => /^[\0-\x7f]*$/.test(text) && isEmail(text, isHostname)],
  ["idn-email", (text) => isEmail(text, isIdnHostname)],
  ["hostname", isHostname],
  ["idn-hostname", isIdnHostname],
  ["ipv4", isIpv4],
  ["ipv6", isIpv6],
  ["uri", isUri],
  ["uri-reference", isUriReference],
  ["iri", (text) => isUri(asUri(text))],
  ["iri-reference", (text) => isUriReference(asUri(text))],
  ["regex", isRegex],
  ...[...SINK_FORMATS].map(([name, [check]]) => [name, check] as const),
]);
