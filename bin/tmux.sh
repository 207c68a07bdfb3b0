#!/bin/sh
# The stand-in for tmux. It runs through a link, above which the daemon keeps links to its own Node and mux-tmux.
[ -e "${0%/*}/../mux-tmux.js" ] && exec "${0%/*}/../node" "${0%/*}/../mux-tmux.js" "$@"
# A tool has resolved that link, or has made a link of its own to it.
script=$(readlink -f "$0")
exec node "${script%/*}/mux-tmux.js" "$@"
