# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for perf-bpf, on top of bash-completion. Commands and options are read from -h.
# Names from a binary are never given to compgen -W, which would expand them.

# _perf_bpf_offer PREFIX <LINES: adds the lines that start with the current word, less PREFIX.
_perf_bpf_offer() {
	local line
	while IFS= read -r line; do
		[[ $1$line != "$cur"* ]] || COMPREPLY+=("$1$line")
	done
}

# _perf_bpf_functions PREFIX [PROBE-OPTION...]: only the names that need no quotes.
_perf_bpf_functions() {
	_perf_bpf_offer "$1" < <(DEBUGINFOD_URLS='' "$program" probe "${@:2}" "--funcs=${cur#"$1"}*" 2>/dev/null |
		grep -xE '[A-Za-z0-9_.]+')
}

# A function for -D, -L or -V, in the file or module that the command line names.
_perf_bpf_point() {
	local i where=()
	for ((i = 2; i < ${#words[@]}; i++)); do
		case ${words[i]} in
		-[xmk] | --exec | --module | --vmlinux) where+=("${words[i]}" "${words[i + 1]/#\~\//$HOME/}") ;;
		--exec=* | --module=* | --vmlinux=*) where+=("${words[i]}") ;;
		esac
	done
	_perf_bpf_functions '' "${where[@]}"
}

# A function for --probe: the kernel's, or after 'exec=FILE; that file's.
_perf_bpf_section() {
	local pattern='^(exec|target)=([^;]+);([A-Za-z0-9_]+=)?'
	cur=${cur#[\"\']}
	if [[ $cur =~ $pattern ]]; then
		_perf_bpf_functions "${BASH_REMATCH[0]}" -x "${BASH_REMATCH[2]}"
	elif [[ $cur =~ ^[A-Za-z0-9_]+$ ]]; then
		_perf_bpf_functions ''
	fi
}

# _perf_bpf_value LONG-OPTION PLACEHOLDER
_perf_bpf_value() {
	case "$1 $2" in
	'--event '*) _filedir '@(c|o)' ;;
	'--probe '*) _perf_bpf_section ;;
	'--definition '* | '--line '* | '--vars '*) _perf_bpf_point ;;
	'--pid '*) _pids ;;
	'--call-graph '*) _perf_bpf_offer '' < <(printf '%s\n' bpf fp dwarf lbr) ;;
	*' USER') _perf_bpf_offer '' < <(compgen -u) ;;
	*' DIR') _filedir -d ;;
	*' FILE' | *' PATH') _filedir ;;
	esac
}

# _perf_bpf_options COMMAND: for each spelling, "SPELLING LONG-OPTION [PLACEHOLDER]".
_perf_bpf_options() {
	"$program" "$1" -h 2>/dev/null | sed -nE '
		s/^ +(-[A-Za-z0-9]), (--[a-z0-9-]+)( [A-Z]+)?.*/\1 \2\3\n\2 \2\3/p; t
		s/^ +(--?[A-Za-z0-9][a-z0-9-]*)( [A-Z]+)?.*/\1 \1\2/p'
}

_perf_bpf() {
	local cur prev words cword split program=${1/#\~\//$HOME/} i spelling rest
	local -A options
	_init_completion -s -n : || return

	if ((cword == 1)) || [[ $cword == 2 && ${words[1]} == help ]]; then
		_perf_bpf_offer '' < <("$program" -h | sed -nE 's/^  ([a-z]+) .*/\1/p')
		return
	fi
	while read -r spelling rest; do
		options[$spelling]=$rest
	done < <(_perf_bpf_options "${words[1]}")

	# After "--", or from the first word that is no option or value, comes the command to observe.
	if [[ ${words[1]} == @(record|trace|profile) && " ${words[*]} " != *' --diff '* ]]; then
		for ((i = 2; i <= cword; i++)); do
			if [[ ${words[i]} == -- ]] && ((i++ < cword)) || [[ ${words[i]} == [!-]* ]]; then
				_perf_bpf_command $i
				return
			fi
			[[ ${options[${words[i]:--}]-} != *' '* ]] || ((i++))
		done
	fi

	rest=${options[${prev:--}]-}
	if [[ $rest == *' '* ]]; then
		_perf_bpf_value "${rest% *}" "${rest#* }"
	elif [[ $split == true ]]; then
		return
	elif [[ $cur == -* ]]; then
		_perf_bpf_offer '' < <(printf '%s\n' "${!options[@]}" --help)
	elif [[ ${words[1]} == profile ]]; then
		_filedir
	fi
}

# _perf_bpf_command INDEX: COMP_WORDS is also split at = and :, so it has its own index of that word.
_perf_bpf_command() {
	local before offset=0 seen=
	printf -v before %s "${words[@]:0:$1}"
	while ((${#seen} < ${#before})); do
		seen+=${COMP_WORDS[offset++]}
	done
	_command_offset $offset
}

complete -F _perf_bpf perf-bpf
