// The page's link to the hub, dialled again whenever it is lost or falls silent.
import type { Input } from '../../../protocol/input';
import { BEAT_MS, SILENT_BEATS_MAX } from '../limits';
import { CLOSE, decodeBytes, encodeBytes, type HubMessage, type PageMessage, SOCKET_PATH } from '../messages';

/** A dial on loopback is cheap, and someone is waiting. */
const REDIAL_MAX_MS = 1000;

export interface HubEvents {
  message(message: HubMessage): void;
  output(work: number, piece: Input): void;
  /** `heardAt` is when the link last showed life. */
  lost(heardAt: number): void;
  /** The last event. */
  refused(reason: string): void;
}

export class HubLink {
  /** The hub has taken the token on this link. */
  live = false;
  /** While a link that was lost is not yet back: when it last showed life. */
  awaySince: number | undefined;
  private socket: WebSocket | undefined;
  private readonly tab = crypto.randomUUID();
  private heardAt = Date.now();
  private silentBeats = 0;
  private failures = 0;
  private redial: number | undefined;
  private over = false;

  constructor(
    private readonly token: string,
    private readonly events: HubEvents,
  ) {
    this.dial();
    setInterval(() => this.checkPulse(), BEAT_MS);
    // A hidden tab's timers may be a minute late.
    document.addEventListener('visibilitychange', () => this.dial());
  }

  /** What is sent while there is no link is dropped. */
  send(message: PageMessage): void {
    if (this.live) this.socket?.send(JSON.stringify(message));
  }

  sendInput(work: number, piece: Input): void {
    if (this.live) this.socket?.send(encodeBytes(work, piece));
  }

  private dial(): void {
    if (this.socket || this.over) return;
    clearTimeout(this.redial);
    const socket = new WebSocket(`ws://${location.host}${SOCKET_PATH}`);
    this.socket = socket;
    this.silentBeats = 0;
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => socket.send(JSON.stringify({ type: 'hello', token: this.token, tab: this.tab }));
    socket.onmessage = ({ data }) => this.receive(data);
    socket.onclose = ({ code, reason }) => {
      this.over = code === CLOSE.badToken || code === CLOSE.refused || code === CLOSE.stopped;
      this.lose();
      if (this.over) this.events.refused(reason);
    };
  }

  private receive(data: string | ArrayBuffer): void {
    this.live = true;
    this.awaySince = undefined;
    this.heardAt = Date.now();
    this.silentBeats = this.failures = 0;
    if (typeof data === 'string') {
      this.events.message(JSON.parse(data));
      return;
    }
    const output = decodeBytes(new Uint8Array(data));
    if (output) this.events.output(output.work, output.piece);
  }

  /** Silence is counted in beats and not by the clock, so a tab that was frozen does not blame the link. */
  private checkPulse(): void {
    if (!this.socket) return;
    if (++this.silentBeats > SILENT_BEATS_MAX) this.lose();
    else this.send({ type: 'ping' });
  }

  private lose(): void {
    if (this.socket) Object.assign(this.socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.socket = undefined;
    this.live = false;
    this.awaySince = this.heardAt;
    this.redial = setTimeout(() => this.dial(), Math.min(50 * 2 ** this.failures++, REDIAL_MAX_MS));
    this.events.lost(this.heardAt);
  }
}
