import { afterEach, expect, test, vi } from 'vitest';
import { LARGE_OUTPUT_MAX } from '../../../protocol/limits';
import { TerminalOutput } from './output';

afterEach(() => void vi.restoreAllMocks());

/** Returns a function that writes a piece to a terminal of some speed, and returns the size of the next piece. */
function slowOrFast() {
  let [seconds, written] = [0, () => {}];
  const stdout = {
    writableLength: 0,
    write: (bytes, done) => ([stdout.writableLength, written] = [bytes.length, done]),
  };
  vi.spyOn(process, 'stdout', 'get').mockReturnValue(stdout);
  vi.spyOn(process, 'uptime').mockImplementation(() => seconds);
  const output = new TerminalOutput(() => {});
  return (bytesPerSecond) => {
    output.write(new Uint8Array(output.pieceBytes));
    seconds += stdout.writableLength / bytesPerSecond;
    stdout.writableLength = 0;
    written();
    return output.pieceBytes / 1024;
  };
}

test('pieces double for a fast terminal up to a large frame, and are small again as soon as it is slow', () => {
  const sizes = [1e6, 1e8, 1e8, 1e8, 1e8, 1e6].map(slowOrFast());
  expect(sizes).toEqual([64, 128, 256, 512, LARGE_OUTPUT_MAX / 1024, 64]);
});
