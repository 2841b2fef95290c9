# shellcheck shell=bash disable=SC2034
# What the checks have in common. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Downloads and tools, which outlive a checkout.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/aclrt

# Under a container's CPU quota, nproc still counts the host's cores.
parallel=$(($(nproc) < 4 ? $(nproc) : 4))

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Runs a jq filter over what cargo knows of the workspace.
metadata() {
    cargo metadata --no-deps --format-version 1 | jq --raw-output "$@"
}

target_directory=$(metadata .target_directory)
published=$(metadata '.packages[] | select(.publish != []) | .name')
mapfile -t published <<<"$published"

# Builds both emulators' shared libraries. With the tests selected, the features are those of
# `cargo test --workspace`, so nothing is compiled twice.
build_emulators() {
    cargo build --quiet --workspace --lib --tests
}
