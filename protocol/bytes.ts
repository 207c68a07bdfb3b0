// Small helpers for byte arrays.

export const NO_BYTES: Uint8Array = new Uint8Array(0);

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function toBytes(text: string): Uint8Array {
  return encoder.encode(text);
}

export function toText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** Joins the parts. A single part is returned as it is, not copied. */
export function concat(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length === 1 && parts[0]) return parts[0];
  const whole = new Uint8Array(lengthOf(parts));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Cuts bytes into views of at most `size`. */
export function* slices(bytes: Uint8Array, size: number): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export function lengthOf(pieces: readonly { length: number }[]): number {
  return pieces.reduce((sum, piece) => sum + piece.length, 0);
}

/** Removes up to `most` bytes from the front of the queue, and returns them without copying. */
export function takeBytes(queue: Uint8Array[], most: number): Uint8Array[] {
  let [count, length] = [0, 0];
  while (count < queue.length && length < most) length += queue[count++]?.length ?? 0;
  const taken = queue.splice(0, count);
  if (length > most) {
    const last = taken.pop() ?? NO_BYTES;
    const cut = last.length - (length - most);
    taken.push(last.subarray(0, cut));
    queue.unshift(last.subarray(cut));
  }
  return taken;
}
