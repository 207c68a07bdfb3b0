// The SSH_ASKPASS helper: prints the answer that the person gave to mux, or exits 1.
import { relayQuestion } from '../transport/ssh/askpass';

relayQuestion(process.argv[2] ?? '')
  .catch(() => undefined)
  .then((answer) => {
    if (answer === undefined) process.exitCode = 1;
    else process.stdout.on('error', () => {}).write(`${answer}\n`);
  });
