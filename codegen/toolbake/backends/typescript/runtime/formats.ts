/**
 * The string formats that are checked. Any other format is only an annotation.
 *
 * Where the library's check differs from Python's, this has one that does not.
 */

import { format as builtIn } from "@cfworker/json-schema";
import { isHostname, isIdnHostname } from "./hostnames.ts";
import { isRegex } from "./patterns.ts";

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

function isEmail(text: string, isDomain: Check): boolean {
  const at = text.lastIndexOf("@");
  const [local, domain] = [text.slice(0, Math.max(at, 0)), text.slice(at + 1)];
  const [, v6, address] = /^\[(IPv6:)?(.*)\]$/.exec(domain) ?? [];
  // The library judges the local part, in ASCII alone.
  const ascii = local.replace(/[^\0-\x7f]/gu, "a");
  return library("email")(`${ascii}@a`) && (address === undefined ? isDomain(domain) : (v6 ? isIpv6 : isIpv4)(address));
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
  ["regex", (text) => isRegex(text.replace(/\\[^a-zA-Z0-9\x80-\uffff]/g, "_"))],
  ...[...SINK_FORMATS].map(([name, [check]]) => [name, check] as const),
]);
