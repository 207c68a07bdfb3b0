// Spares a process most of the garbage collections that a transfer would cause.
//
// V8 counts buffers towards the limit at which it collects the whole heap, and sets that limit in proportion to the
// heap's size. mux's heaps are so small that a transfer reaches the limit every 15 MB or so, before a cheap collection
// of young objects has freed the buffers. That took up to a third of the process's time.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** Room between the heap's size and that limit. It is well above the 32 MB of buffers that start a young collection. */
const HEADROOM_BYTES = 100 * 1024 * 1024;

let running = 0;

/** Raises the limit until the action is done. */
export function withHeapHeadroom<Value>(action: () => Promise<Value>): Promise<Value> {
  const percent = Math.ceil((100 * HEADROOM_BYTES) / getHeapStatistics().used_heap_size);
  if (running++ === 0) setFlagsFromString(`--heap-growing-percent=${percent}`);
  return action().finally(() => --running === 0 && setFlagsFromString('--heap-growing-percent=0'));
}
