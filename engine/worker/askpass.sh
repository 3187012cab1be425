#!/bin/sh
# ssh runs this for each of its prompts. The prompt goes to the window through one named pipe, and the answer
# comes back through another: a line that starts with "+", or "-" if the user declines.

# A notice, such as the request to touch a security key, takes no answer. It is shown like ssh's other output.
if [ "$SSH_ASKPASS_PROMPT" = none ]; then
    printf '%s\n' "$1" >&2
    exit
fi
printf '%s\0' "$1" >"$FRAMERACE_PROMPTS/prompt"
IFS= read -r answer <"$FRAMERACE_PROMPTS/answer"
case $answer in
+*) printf '%s\n' "${answer#+}" ;;
*)
    # Left alone, ssh would try an empty password and ask again, and the server would count each attempt.
    echo "a prompt of ssh was declined" >&2
    kill "$PPID"
    exit 1
    ;;
esac
