// muxa: drives sessions from scripts, and answers in JSON.
import { writeSync } from 'node:fs';
import { scriptFailure } from '../client/muxa/errors';
import { ignoringErrors } from '../protocol/failure';
import { stripControls } from '../protocol/text';
import { main } from './cli/main';
import { jsonLine } from './cli/values';
import { COMMANDS } from './muxa/commands';

const EXIT_FAILED = 1;

/** Prints a failure as JSON. Wrong usage is for the script's author, and gets the usual line on stderr. */
function report(error: unknown): number | undefined {
  const { code, message } = scriptFailure(error);
  if (code === 'usage') return undefined;
  // If the reader is gone, the exit status still reports the failure.
  ignoringErrors(() => writeSync(1, jsonLine({ error: { code, message: stripControls(message) } })));
  return EXIT_FAILED;
}

main({
  name: 'muxa',
  summary: 'drive sessions from scripts; every reply is JSON',
  commands: COMMANDS,
  examples: [
    ['muxa new -s build --tag project=app', 'start a shell'],
    ["muxa run -s build --timeout 600 'make test'", 'get the output and the real exit code'],
    ["muxa send -s build --enter 'npm start'", 'type a line without waiting'],
    ["muxa wait -s build --for 'port (\\d+)'", 'wait until a server says that it is up'],
    ['muxa keys -s build C-c', 'interrupt it'],
    ['muxa capture -s build --history', 'read all that it showed'],
    ['muxa tail -s build', 'follow it'],
    ['muxa kill -s build --tag project=app', 'end it, unless the name now means another session'],
    ['muxa ls --all', 'see the sessions of every daemon'],
    ['muxa whoami', 'learn which session this is'],
    ["muxa tell -s reviewer 'the tests pass'", 'send a message from this session'],
    ["muxa notify 'review please'", 'tell the person that this session wants them'],
    ['muxa wait --tag role=coder --attention', 'wait until one of them wants someone'],
    ['muxa wait --tag role=coder --status blocked', 'or until one reports that it is blocked'],
    ['muxa up fleet.yaml', 'start a roster'],
    ['muxa down fleet.yaml', 'end it'],
  ],
  failureStatus: EXIT_FAILED,
  report,
});
