#!/bin/sh
# ssh runs this for each of its prompts. The prompt goes to the window through one named pipe, and the answer
# comes back through another: a line that starts with "+", or "-" if the user declines.
printf '%s\0' "$1" >"$FRAMERACE_PROMPTS/prompt"
IFS= read -r answer <"$FRAMERACE_PROMPTS/answer"
[ "${answer#+}" != "$answer" ] && printf '%s\n' "${answer#+}"
