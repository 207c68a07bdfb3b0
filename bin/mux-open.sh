#!/bin/sh
# The BROWSER of a far session. It runs through a link, beside which the daemon keeps links to its own Node and mux.
exec "${0%/*}/node" "${0%/*}/mux.js" open -- "$@"
