// Words for times and links, as notices, help and `mux ls` all give them.

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** A transport, with its round trip once that has been measured. */
export function describeLink(transport: string, rttMs: number | null | undefined): string {
  if (rttMs === undefined || rttMs === null) return transport;
  return `${transport}, ${rttMs < 10 ? rttMs.toFixed(1) : Math.round(rttMs)} ms`;
}
