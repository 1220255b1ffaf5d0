# shellcheck shell=bash
# The program lists its own flags. It lists its commands only when it is given no word, since any word selects the default one.
_pvestack_exporter() {
	local word=${COMP_WORDS[COMP_CWORD]} typed=()
	if ((COMP_CWORD > 1)) || [[ $word == -* ]]; then
		typed=("${COMP_WORDS[@]:1:COMP_CWORD}")
	fi
	mapfile -t COMPREPLY < <(compgen -W "$("${COMP_WORDS[0]}" --completion-bash "${typed[@]}" 2>/dev/null)" -- "$word")
}
complete -o default -F _pvestack_exporter pvestack_exporter
