// The host's half of `mux install`. It is sent over ssh and runs there from memory.
import { receive } from '../client/hosts/install/receive';

receive({ otherMuxd: process.argv[1] ?? '' });
