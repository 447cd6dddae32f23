/** Text as bytes, and bytes as text, with only what every JavaScript runtime has. */

const CHUNK = 8192;

export function utf8(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(text);
}

/** One character for each byte, as `btoa` and the headers of `fetch` want them. */
export function byteString(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += CHUNK) text += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  return text;
}

/** Undoes `byteString`. */
export function bytesOf(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export function base64(bytes: Uint8Array): string {
  return btoa(byteString(bytes));
}

export function joinedBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** Escapes all but letters, digits, `_.~-` and the characters of `safe`. */
export function percentEncoded(text: string, safe = ""): string {
  const escape = (byte: number) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  return text.replace(/[^\w.~-]/gu, (character) => (safe.includes(character) ? character : Array.from(utf8(character), escape).join("")));
}
