#!/usr/bin/env bash
# The step of action.yml.
set -euo pipefail

words=("$TARE" audit --format markdown)
while IFS=$' \t\r' read -r word; do
  [[ -z $word ]] || words+=("$word")
done <<<"$ARGUMENTS"
"${words[@]}" -- "$APP" | tee -a "$GITHUB_STEP_SUMMARY"
