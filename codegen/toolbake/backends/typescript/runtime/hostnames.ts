/** The formats `hostname` and `idn-hostname`: RFC 1123, and IDNA2008 for labels beyond ASCII. */

const ASCII_LABEL = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/i;
// RFC 5892: the characters of a label, its exceptions, and those that depend on their neighbours.
const UNICODE_LABEL = /^(?![\p{M}-]|..--)[\p{Ll}\p{Lo}\p{Lm}\p{Mn}\p{Mc}\p{Nd}\u06fd\u06fe\u0f0b\u3007\u00b7\u0375\u05f3\u05f4\u30fb\u200c\u200d-]+(?<!-)$/u;
const DISALLOWED = /[\u0640\u07fa\u302e\u302f\u3031-\u3035\u303b]/;
const MISPLACED = /[a-z0-9]\u200c|(?<!l)\u00b7|\u00b7(?!l)|\u0375(?!\p{Script=Greek})|(?<!\p{Script=Hebrew})[\u05f3\u05f4]/u;
const RIGHT_TO_LEFT = /[\u0590-\u06ef\u06fa-\u08ff]/;
const LEFT_TO_RIGHT = /(?![\u0590-\u08ff])[\p{Ll}\p{Lu}\p{Lo}]/u;
const JAPANESE = /[\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Han}]/u;

export function isHostname(text: string): boolean {
  const labels = text.split(".");
  if (text.length > 253 || !labels.every(isAsciiLabel)) return false;
  // RFC 5893: beside right-to-left text no label starts with a digit, or mixes directions.
  const decoded = labels.map((label) => (/^xn--/i.test(label) ? fromPunycode(label.slice(4)) : label));
  const mixed = (label: string) => RIGHT_TO_LEFT.test(label) && LEFT_TO_RIGHT.test(label);
  return !RIGHT_TO_LEFT.test(decoded.join("")) || !decoded.some((label) => /^\p{Nd}/u.test(label) || mixed(label));
}

export function isIdnHostname(text: string): boolean {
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

/** RFC 3492: "bcher-kva" gives "bücher". Text that is not Punycode gives "". */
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
