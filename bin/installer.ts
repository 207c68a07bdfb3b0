// The host's half of `mux install`. It is sent over ssh and runs there from memory.
import { receive } from '../client/hosts/install/receive';

receive({ muxdOnPath: process.argv[1], sentNode: process.argv[2] });
