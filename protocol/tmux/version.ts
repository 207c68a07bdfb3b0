// The release of tmux whose command line `mux-tmux` follows.

/** What `-V` and `#{version}` give. Tools compare it to choose their flags, so it has no word of mux in it. */
export const TMUX_VERSION = '3.3a';
