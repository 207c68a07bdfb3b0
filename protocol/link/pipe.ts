// What every transport provides: an ordered, reliable stream of bytes in both directions.

export interface PipeReader {
  /** The bytes belong to the reader from here on. */
  data(bytes: Uint8Array): void;
  /** Called once, after the last data, unless this side closed first. */
  close(error?: Error): void;
}

export interface Pipe {
  /** Starts delivery. Nothing is lost before this call, and nothing is delivered during it. */
  read(reader: PipeReader): void;
  /** Never throws. The bytes belong to the pipe from here on. */
  write(bytes: Uint8Array): void;
  /** As `write` of the pieces joined. A pipe has it if it can spare that copy. After `onWritten`, the pieces are the caller's again. */
  writev?(pieces: Uint8Array[], onWritten?: () => void): void;
  /** Bytes written and not yet handed to the system. */
  readonly queued: number;
  /** Sends what is queued, then closes. Resolves when that is done, or has taken too long. */
  close(): Promise<void>;
  /** Closes at once. */
  destroy(): void;
}
