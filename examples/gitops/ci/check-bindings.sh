#!/bin/sh
# Usage: check-bindings.sh <folder>
# Prints, as Markdown, what the folder's bindings would change. Fails if one is invalid or would stall, or a read fails.
set -eu

poolbinder validate --allow-empty "$1" >&2

status=0
poolbinder plan -f "$1" --prune -o markdown || status=$?
# 2 means "there are changes", which is what a pull request is for.
[ "$status" -eq 2 ] || exit "$status"
