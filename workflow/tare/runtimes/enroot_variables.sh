# For `enroot start --conf`: passes on each variable whose name starts with a word of TARE_KEEP.
# `--env` needs whole names, and a launcher sets a rank's variables after the command is made.
environ() {
    local prefix name
    for prefix in $TARE_KEEP; do
        for name in $(compgen -e "$prefix"); do printf '%s=%s\n' "$name" "${!name}"; done
    done
}
