# shellcheck shell=bash
# Completes poolchaos's commands, options, their choices and bundled scenarios, all from what the program prints.
# Files are bash's default.
_poolchaos() {
  local program=$1 word=$2 before=$3 command=${COMP_WORDS[1]} choices='' help
  help=$("$program" "$command" --help 2>/dev/null) || true
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    return
  elif [[ $word == -* ]]; then
    choices=$(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help")
  elif [[ $before == --* ]] && grep -q -- "^  $before [^ ]" <<<"$help"; then
    choices=$(awk -v option="$before" '$1 == option && $2 ~ /^[a-z]/ { gsub(/[|]/, " ", $2); print $2 }' <<<"$help")
  else
    case $command/$COMP_CWORD/$before in
      run/* | exec/* | test/* | shell/* | check/*) choices=$("$program" list --names) ;;
      fault/2/* | inject/2/*) choices=$(sed -En "s/^(Usage:|     ) +poolchaos $command ([a-z|]+).*/\2/p" <<<"$help" | tr '|' ' ') ;;
      fault/3/add) choices=$(sed -n 's/^  \([a-z_]\{1,\}\)  *--.*/\1/p' <<<"$help") ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  [[ -z $choices || $before != "$command" || $command == fault || $command == inject ]] ||
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
}
complete -o default -o filenames -F _poolchaos poolchaos
