// mux: the client that people type into.
import { reportUpgradesTo } from '../client/core/route/upgrade-report';
import { EXIT_UNREACHABLE } from '../protocol/failure';
import { main } from './cli/main';
import { COMMANDS } from './mux/commands';

reportUpgradesTo((text) => process.stderr.write(`mux: ${text}\n`));

main({
  name: 'mux',
  summary:
    'terminal sessions that outlive their links, with an ssh agent that keeps working. Ctrl-\\ ? lists the keys.',
  commands: COMMANDS,
  examples: [
    ['mux', 'attach to the last session here, or start one'],
    ['mux -A box', 'the same on box, where git and ssh can use your keys'],
    ["mux -A 'box#api'", 'the workspace api on box, at the window where you were'],
    ['mux -s api/tests', 'the window tests of that workspace'],
    ['mux -s build -- make', 'run make in a session named build'],
    ['mux -L 8080:localhost:80 box', 'attach, and forward a port'],
    ['mux -L 3000 -D 1080 box', 'the same port on both sides, and a SOCKS proxy'],
    ['mux open http://localhost:3000', 'inside a far session: forward that port, and open it in your browser'],
    ['mux -N -A --tag fleet=night --for 8h box', 'let the jobs with that tag push overnight, with no terminal'],
    ['mux agent log', 'see what your keys have signed, and which hosts added or removed keys'],
    ['mux ls --all', 'list the sessions of every host that you have attached to'],
    ["mux rename 'box#0' api", "rename one of box's sessions"],
    ['mux switch --cwd ~/src/api api', 'inside a session: turn to api, creating it there if it is missing'],
    ['mux do split-right', 'inside a session: start another beside it'],
    ['mux popup -- lazygit', 'inside a session: run lazygit over it'],
    ['mux move api/logs web', 'make a session a window of the workspace web'],
    ['mux kill --workspace api', 'end every session of api'],
    ['mux wall', 'show every session that you have attached to'],
    ["mux wall local 'box#build'", "show this machine's sessions beside one of box's"],
    ['mux pair wss://box:7000', 'remember the key that `muxd listen` printed, read from stdin'],
    ['mux install box', 'put this version of muxd on box'],
    ['mux doctor box', 'find out why git on box cannot use your keys'],
  ],
  failureStatus: EXIT_UNREACHABLE,
});
