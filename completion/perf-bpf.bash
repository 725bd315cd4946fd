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

# _perf_bpf_ask COMMAND [ARG...]: in the file or process that $where names. Nothing is downloaded.
_perf_bpf_ask() {
	DEBUGINFOD_URLS='' "$program" "$1" -q "${where[@]}" "${@:2}" 2>/dev/null
}

# Of its input, the lines that mean nothing to the shell.
_perf_bpf_plain() {
	grep -xE '[A-Za-z0-9_.:%/+-]+'
}

# _perf_bpf_names KINDS START: a marker also without its provider, and a function without its
# signature. Until START has a colon, a system stands for its tracepoints.
_perf_bpf_names() {
	local system='s/:.*\[tracepoint\]$/:/'
	[[ $2 != *:* ]] || system=
	_perf_bpf_ask list -- "$2*" | grep -E " \[($1)[^[]*\$" |
		sed -E "$system"'
			s/[ (].*//
			/^%/ { p; s/^%[^:]*:/%/; }' | _perf_bpf_plain | uniq
}

_perf_bpf_files() {
	{
		compgen -d -S / -- "$1"
		compgen -f -- "$1" | while IFS= read -r path; do [[ -d $path ]] || printf '%s\n' "$path"; done
		[[ $1 == */* || ! $1 ]] || compgen -c -- "$1"
		PATH=$PATH:/sbin ldconfig -p 2>/dev/null | sed -nE 's/^\s+(lib[^ ]*)\.so.* => .*/\1/p'
	} | _perf_bpf_plain
}

# _perf_bpf_word INDEX: sets $word to that word, less its quotes. Nothing in it is expanded but ~/.
_perf_bpf_word() {
	word=${words[$1]-}
	[[ $word != --*=* ]] || word=${word#*=}
	case $word in
	[\"\']*) word=${word:1} word=${word%[\"\']} ;;
	*) word=${word//\\/} word=${word/#\~\//$HOME/} ;;
	esac
}

# _perf_bpf_scan END: sets $exec_file to the last -x before that word, and $others to the options
# that name a process, a module or a kernel. The indexes of the probes' words go in $probes.
_perf_bpf_scan() {
	local i name word
	exec_file='' others=() probes=()
	for ((i = 2; i < ${#words[@]}; i++)); do
		name=${words[i]%%=*}
		[[ $name != -- ]] || break
		[[ $name == -* ]] || continue
		[[ ${words[i]} == --*=* || ${options[$name]-} != *' '* ]] || ((i++))
		_perf_bpf_word "$i"
		case ${options[$name]-} in
		'--exec '*) [[ ${words[1]} == @(record|trace) ]] && ((i > $1)) || exec_file=$word ;;
		'--pid '*) others+=(-p "${word%%,*}") ;;
		'--module '* | '--vmlinux '*) [[ ${words[1]} != probe ]] || others+=("$name" "$word") ;;
		'--probe '* | '--from '* | '--to '*) probes+=("$i") ;;
		esac
	done
	_perf_bpf_word $((i + 1))
	command_file=$word
}

# _perf_bpf_split SECTION: sets $where, and $point and $arguments to what follows the keys, the
# event's name and a prefix of bpftrace's. $kinds says what the point can be.
_perf_bpf_split() {
	local text=$1 file=$exec_file key='^ *([a-z]+)=([^; ]*);' name='^[A-Za-z0-9_]+='
	local user='^(uprobe|uretprobe|usdt):([^: ]+):' kernel='^(kprobe|kretprobe|tracepoint):'
	kinds='function|ifunc|marker|tracepoint' is_return='' lacks_mark=''
	while [[ $text =~ $key ]]; do
		[[ ${BASH_REMATCH[1]} != @(exec|target) ]] || file=${BASH_REMATCH[2]}
		text=${text#"${BASH_REMATCH[0]}"}
	done
	[[ ! $text =~ $name ]] || text=${text#*=}
	if [[ $text =~ $user || $text =~ $kernel ]]; then
		file=${BASH_REMATCH[2]-} text=${text#"${BASH_REMATCH[0]}"}
		case ${BASH_REMATCH[1]} in
		usdt) kinds=marker lacks_mark=% ;;
		tracepoint) kinds=tracepoint ;;
		*ret*) kinds='function|ifunc' is_return=yes ;;
		*) kinds='function|ifunc' ;;
		esac
	fi
	point=${text%% *} arguments=${text#"$point"}
	where=("${others[@]}" ${file:+-x "$file"})
}

# _perf_bpf_each_place FUNCTION [ARG...]: without a file, a point is in the kernel or in the target.
_perf_bpf_each_place() {
	"$@"
	[[ " ${where[*]}" != *' -x '* ]] || return 0
	local target=("${where[@]}") where=()
	if ((${#target[@]})); then
		[[ ${words[1]} == probe ]] || "$@"
	elif [[ $command_file ]]; then
		where=(-x "$command_file") && "$@"
	fi
}

# The variables at $point, or its fields if it is a tracepoint.
_perf_bpf_variables_there() {
	if [[ $lacks_mark$point =~ ^[A-Za-z0-9_-]+:[0-9]*[A-Za-z_] ]]; then
		local where=()
		_perf_bpf_ask list -v -- "${point%%,*}"
	else
		_perf_bpf_ask probe -V "$lacks_mark${point//%return/}"
	fi | sed -nE 's/^ {8}.* (\$?[A-Za-z_][A-Za-z0-9_]*)$/\1/p'
}

# shellcheck disable=SC2016 # These are perf-bpf's variables.
_perf_bpf_variables() {
	_perf_bpf_each_place _perf_bpf_variables_there
	[[ ! $is_return && $point != *%return ]] || printf '%s\n' '$retval' '$duration'
	printf '%s\n' '$params' '$arg'{1..6} '$'{comm,pid,tid,cpu,uid,gid,ppid,cgroup,cmdline,now,errno,caller}
}

# _perf_bpf_offer_last <NAMES: as the last name in the current word, which is an expression.
_perf_bpf_offer_last() {
	local head=${cur%"${cur##*[!A-Za-z0-9_\$\\]}"}
	[[ $head != *@(.|-\>|::) ]] || return 0
	if [[ $head == *: ]]; then
		_perf_bpf_offer "$head" < <(printf '%s\n' {u,s,x}{8,16,32,64} be{16,32,64} \
			argv errno ip path sockaddr string struct symbol syscall ustring)
	elif [[ $quote == \' ]]; then
		_perf_bpf_offer "$head"
	else
		_perf_bpf_offer "$head" < <(sed 's/^\$/\\&/')
	fi
}

_perf_bpf_point_names() {
	if [[ ${words[1]} == probe ]]; then
		_perf_bpf_ask probe "--funcs=$1*" | sed 's/(.*//' | _perf_bpf_plain
	else
		_perf_bpf_names "$kinds" "$1"
	fi
}

# A section name, or a definition: a file, a point or an argument, whichever comes last.
_perf_bpf_section() {
	local file='(^|;) *(exec|target)=([^;]*)$' bpftrace='^(uprobe|uretprobe|usdt):()([^:]*)$' item
	if [[ $cur =~ $file || $cur =~ $bpftrace ]]; then
		item=${BASH_REMATCH[3]}
		_perf_bpf_offer "${cur%"$item"}" < <(_perf_bpf_files "$item")
		compopt -o nospace
		return
	fi
	_perf_bpf_split "$cur"
	item=${point##*,} item=${item#!}
	if [[ $arguments ]]; then
		_perf_bpf_offer_last < <(_perf_bpf_variables)
	elif [[ $item == ?*%* ]]; then
		_perf_bpf_offer "${cur%\%*}" <<<%return
	else
		_perf_bpf_offer "${cur%"$item"}" < <(
			_perf_bpf_each_place _perf_bpf_point_names "$lacks_mark$item" | sed "s/^${lacks_mark:-\$}//"
		)
	fi
}

# _perf_bpf_fields LONG-OPTION: --filter and --key belong to one probe, and a table to all.
# shellcheck disable=SC2016
_perf_bpf_fields() {
	local all=("${probes[@]}") index word
	if [[ $1 == @(--filter|--key) ]]; then
		all=()
		for index in "${probes[@]}"; do
			((index >= cword)) || all=("$index")
		done
	fi
	for index in "${all[@]}"; do
		_perf_bpf_scan "$index"
		_perf_bpf_word "$index"
		_perf_bpf_split "$word"
		_perf_bpf_variables | grep -vx '\$params'
		grep -oE ' [A-Za-z_][A-Za-z0-9_]*=' <<<"$arguments" | tr -d ' ='
	done
	[[ " ${words[*]}" != *' --from'* ]] || echo '$duration'
	printf '%s\n' pid tid cpu comm
	[[ $1 != --by ]] || printf '%s\n' func stack
}

# _perf_bpf_value LONG-OPTION PLACEHOLDER
_perf_bpf_value() {
	local quote=${cur%"${cur#[\"\']}"} exec_file command_file others probes
	local where=() point arguments kinds is_return lacks_mark
	_perf_bpf_scan "$cword"
	case "$1 $2" in
	'--probe '* | '--from '* | '--to '* | '--definition '* | '--line '* | '--vars '*)
		cur=${cur#"$quote"}
		_perf_bpf_section
		;;
	'--filter '* | '--by '* | '--sum '* | '--hist '* | '--stats '* | '--key '*)
		cur=${cur#"$quote"}
		_perf_bpf_offer_last < <(_perf_bpf_fields "$1")
		;;
	'--event '*)
		_filedir '@(c|o)'
		[[ ! $cur ]] || _perf_bpf_offer '' < <(_perf_bpf_names '[a-z]+ event|tracepoint' "$cur")
		;;
	'--exec '*)
		_filedir
		[[ ! $cur || $cur == */* ]] || _perf_bpf_offer '' < <(_perf_bpf_files "$cur" | grep -v /)
		;;
	'list GLOB')
		cur=${cur#"$quote"}
		where=("${others[@]}" ${exec_file:+-x "$exec_file"})
		_perf_bpf_offer '' < <(_perf_bpf_names '' "$cur")
		;;
	'--pid '*) _pids ;;
	'--call-graph '*) _perf_bpf_offer '' < <(printf '%s\n' bpf fp dwarf lbr) ;;
	*' USER') _perf_bpf_offer '' < <(compgen -u) ;;
	*' DIR') _filedir -d ;;
	*' FILE' | *' PATH') _filedir ;;
	esac
	[[ ${COMPREPLY[0]-} != *: ]] || compopt -o nospace
	# Outside quotes, bash replaces only what follows the last : or =.
	[[ $quote ]] || COMPREPLY=("${COMPREPLY[@]#"${cur%"${cur##*[:=]}"}"}")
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
	elif [[ ${words[1]} == list ]]; then
		_perf_bpf_value list GLOB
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
