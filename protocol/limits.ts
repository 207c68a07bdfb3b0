// Every limit of the wire protocol, each with its reason.

const KIB = 1024;
const MIB = 1024 * KIB;

/** A frame's payload. Small enough that no frame keeps a keystroke waiting for long. */
export const FRAME_PAYLOAD_MAX = 64 * KIB;

/** The payload of an `output` frame to a local client that asks for large ones. A unix socket carries it in under 1 ms. */
export const LARGE_OUTPUT_MAX = 512 * KIB;

/** A control message, put together from `part` frames. Holds a whole history or a command's output. */
export const MESSAGE_MAX = 32 * MIB;

/** A program's clipboard write, as an escape sequence. It travels as one message. */
export const CLIPBOARD_MAX = MESSAGE_MAX - KIB;

/** Bytes that a pipe may hold unsent. Only a peer that asks and never reads gets there. */
export const PIPE_QUEUE_MAX = 2 * MESSAGE_MAX;

/** What a peer on a listener may send before its key is checked. A hello is a few hundred bytes. */
export const UNAUTHENTICATED_BYTES_MAX = 4 * KIB;

/** How long a peer on a listener has to show its key. Several round trips of a bad link. */
export const UNAUTHENTICATED_MS = 5000;

/** Attachments on one link. `mux -N --tag` keeps one for each session of a fleet, so this is twice what a daemon holds. */
export const ATTACHMENTS_MAX = 4096;

/** Sessions that a client says it runs inside. People nest two or three. */
export const NESTING_MAX = 256;

/** Requests in progress on one link. Far more than a script runs side by side. */
export const REQUESTS_MAX = 4096;

/** Columns or rows of a terminal. An 8K display with a small font has about 1,300 columns. */
export const SIZE_MAX = 2000;

/** The link window's floor: a screenful, and 160 ms of a 50 KB/s link. */
export const LINK_WINDOW_MIN = 8 * KIB;

/** The link window before anything is measured. */
export const LINK_WINDOW_START = 32 * KIB;

/** The link window at an attach on a unix socket, so that a usual history goes out with no wait for a pong. */
export const LINK_WINDOW_LOCAL_ATTACH = 512 * KIB;

/** The link window's ceiling: 40 MB/s at 100 ms. */
export const LINK_WINDOW_MAX = 4 * MIB;

/** Output that a client has not yet drawn, per attachment. A terminal draws this much in about 0.1 s. */
export const OUTPUT_WINDOW = 1 * MIB;

/** A keystroke skips to the present where more output than this is yet to be drawn. Less is quicker than a snapshot. */
export const FAR_BEHIND_BYTES = 256 * KIB;

/** A snapshot, once inflated. Holds the longest history at the largest size in ordinary colours. */
export const SNAPSHOT_MAX = 256 * MIB;

/** A snapshot that `mux` gets before it attaches, which travels as one message. Holds 10,000 long, coloured lines. */
export const EARLY_SNAPSHOT_MAX = 4 * MIB;

/** Input that the program has not yet taken, per attachment. Keeps a paste from burying agent replies. */
export const INPUT_WINDOW = 128 * KIB;

/** Input that a client holds for a program that is not reading. Past it the client stops reading too. */
export const INPUT_QUEUE_MAX = 64 * MIB;

/** Input typed during a longer outage is dropped: by then it is more likely to do harm than to be wanted. */
export const INPUT_GAP_MS = 10_000;

/** Small enough that a burst of agent traffic never delays a repaint. */
export const AGENT_DATA_MAX = 4096;

/** Agent channels per session that await an answer. An agent answers one request at a time, so more would only wait. */
export const AGENT_BUSY_MAX = 8;

/** Open agent channels per session, idle ones included. Some libraries hold one for each host that they log in to. */
export const AGENT_OPEN_MAX = 256;

/** Dials that wait for a channel, per session. Above any parallel fetch. */
export const AGENT_QUEUE_MAX = 256;

/** Bytes that one agent channel may hold in either direction: four of the largest agent messages. */
export const AGENT_BUFFER_MAX = 1 * MIB;

/** A link that is silent this long after a ping no longer answers for the agent. */
export const AGENT_SILENCE_MS = 3000;

/** `-L` connections on one link, and separately `-R` connections. A browser keeps a few dozen. */
export const PORT_CHANNELS_MAX = 1024;

/** `-R` listeners on one link. */
export const PORT_LISTENERS_MAX = 256;

/** A unix socket's path, in bytes: Linux's `sun_path`, less its terminator. No system takes more. */
export const UNIX_PATH_MAX = 107;

/** Bytes that one forwarded connection may have in flight, as in OpenSSH. */
export const PORT_WINDOW = 2 * MIB;

/** A client pings a remote link that has been quiet for this long. */
export const HEARTBEAT_MS = 2000;

/** A client replaces a remote link that stays silent this long after a ping. */
export const CLIENT_SILENCE_MS = 3500;

/** The daemon drops a remote link after this much silence. Generous, since a stalled terminal stalls its client. */
export const DAEMON_SILENCE_MS = 60_000;

/** Listening ports in one session's row. A test run may open thousands. */
export const LISTED_PORTS_MAX = 256;
