// The line that parts a login's chatter from the link's first frame.

/** `muxd proxy` writes exactly this before anything else. Every version must. */
export const PROXY_MAGIC = '\n\x00mux proxy 7c1e9a52\n';
