#!/bin/sh
# Caddy takes a password only as its hash.
set -e
: "${WEB_PASSWORD:?choose a password for the web page}"
WEB_PASSWORD_HASH=$(printf '%s\n' "$WEB_PASSWORD" | caddy hash-password)
export WEB_PASSWORD_HASH
exec caddy run --adapter caddyfile --config "$(dirname "$0")/Caddyfile"
