// Node loads this first in each process of the soak. A daemon then answers each connection to a socket of its own with
// the longest delay of its event loop since the last one, in milliseconds.
const { createServer } = require('node:net');
const { monitorEventLoopDelay } = require('node:perf_hooks');

if (process.env.MUX_SUPERVISED) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const server = createServer((socket) => {
    socket.end(String(delays.max / 1e6));
    delays.reset();
  });
  server.listen(process.env.SOAK_DELAY_SOCKET).unref();
}
