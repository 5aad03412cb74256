# shellcheck shell=bash
# Completes poolchaos's commands, options and bundled scenarios, all by asking the program. Files are bash's default.
_poolchaos() {
  local program=$1 word=$2 before=$3 command=${COMP_WORDS[1]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    return
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
  else
    case $before in
      --engine) choices="mariadb mysql postgresql" ;;
      --clock) choices="real warp" ;;
      --pcap | [!-]*) case $command in
        run | exec | shell | check) choices=$("$program" list --names) ;;
        fault) ((COMP_CWORD > 2)) || choices="add heal list" ;;
        inject) ((COMP_CWORD > 2)) || choices="drop reset shape" ;;
      esac ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  [[ -z $choices || $before != "$command" || $command == fault || $command == inject ]] ||
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
}
complete -o default -o filenames -F _poolchaos poolchaos
