// One WebSocket to a page: checks its token, validates what it says, and notices when it falls silent.
import type { WebSocket } from 'ws';
import { check } from '../../../protocol/codec';
import { messageOf } from '../../../protocol/failure';
import { malformed } from '../../../protocol/frame';
import type { Input } from '../../../protocol/input';
import { PIPE_QUEUE_MAX } from '../../../protocol/limits';
import { BEAT_MS, SILENT_BEATS_MAX } from '../limits';
import { CLOSE, decodeBytes, encodeBytes, Hello, type HubMessage, PageMessage } from '../messages';
import { isToken } from './access';

/** What a close frame has room for. */
const REASON_MAX = 123;

export interface PageEvents {
  message(message: PageMessage): void;
  input(work: number, piece: Input): void;
  /** `forGood`: the page has gone or was refused, and will not be back. */
  closed(forGood: boolean): void;
}

function parseJson(data: Buffer): unknown {
  try {
    return JSON.parse(data.toString());
  } catch {
    throw malformed('a message that is not JSON');
  }
}

export class PageLink {
  private events: PageEvents | undefined;
  private silentBeats = 0;
  private over = false;
  private readonly beat = setInterval(() => this.checkPulse(), BEAT_MS);

  /** `onHello` is called once the page has shown the token. */
  constructor(
    private readonly socket: WebSocket,
    private readonly token: string,
    private readonly onHello: (tab: string, link: PageLink) => PageEvents,
  ) {
    // For a message that is too large, ws has already sent the close code that says so.
    socket.on('error', () => this.end(true));
    socket.on('close', (code) => this.end(code === CLOSE.leaving));
    socket.on('pong', () => {
      this.silentBeats = 0;
    });
    socket.on('message', (data: Buffer, isBinary) => {
      try {
        if (!this.over) this.receive(data, isBinary);
      } catch (error) {
        this.close(CLOSE.refused, messageOf(error));
      }
    });
  }

  send(message: HubMessage): void {
    this.socket.send(JSON.stringify(message));
  }

  sendOutput(work: number, piece: Input): void {
    this.socket.send(encodeBytes(work, piece));
  }

  close(code: number, reason: string): void {
    this.socket.close(code, reason.replace(/[^ -~]/g, '?').slice(0, REASON_MAX));
    this.end(true);
  }

  /** Ends a link that is taken to be dead, and leaves the page its place. */
  drop(): void {
    this.socket.terminate();
    this.end(false);
  }

  private receive(data: Buffer, isBinary: boolean): void {
    this.silentBeats = 0;
    if (!this.events) {
      const { token, tab } = check(Hello, parseJson(data), 'a hello');
      if (isToken(token, this.token)) this.events = this.onHello(tab, this);
      else this.close(CLOSE.badToken, 'the token is wrong; open the URL that muxweb printed');
    } else if (isBinary) {
      const input = decodeBytes(data);
      if (input) this.events.input(input.work, input.piece);
    } else {
      this.events.message(check(PageMessage, parseJson(data), 'a message'));
    }
  }

  /** A browser answers a WebSocket ping itself, even for a tab whose timers it has stopped. */
  private checkPulse(): void {
    if (++this.silentBeats > SILENT_BEATS_MAX || this.socket.bufferedAmount > PIPE_QUEUE_MAX) this.drop();
    else this.socket.ping();
  }

  private end(forGood: boolean): void {
    if (this.over) return;
    this.over = true;
    clearInterval(this.beat);
    this.events?.closed(forGood);
  }
}
