#!/usr/bin/env bash
# Installs what the tests need, and runs them. Arguments go to Vitest: scripts/test.sh [FILE]...
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(openssh-server openssh-client tmux tmuxinator tmuxp git gnupg openssl vim less jq procps iproute2 zsh zsh-autosuggestions zsh-syntax-highlighting fish systemd chromium fonts-dejavu-core xvfb xclip)

if command -v apt-get >/dev/null; then
  missing=()
  for package in "${packages[@]}"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  if [ "${#missing[@]}" -gt 0 ]; then
    echo "Installing with apt-get: ${missing[*]}"
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
  fi
else
  echo "There is no apt-get here. The tests need this system's equivalents of: ${packages[*]}"
fi

echo "Installing the npm packages of package-lock.json into node_modules/"
npm ci
npm test -- "$@"
