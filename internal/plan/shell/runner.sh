# What follows is the same in every such script.

state=${XDG_STATE_HOME:-$HOME/.local/state}/pvestack_exporter
journal=${PVESTACK_JOURNAL:-$state/$plan_id}
ssh_command=${PVESTACK_SSH:-ssh -l root -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10}
script=${PVESTACK_OUTER_SCRIPT:-$0}
# A yes from the gate holds for this many seconds, if the script is stopped before the reboot.
gate_life=900
child='' ticker=''

say() { printf '%s\n' "$*" >&2; }

fail() {
	say "$*"
	exit 1
}

# The journal has a line for each event, as in "begun 3 reboot 1798761600".
note() { echo "$* $(date +%s)" >>"$journal/events" || fail "Cannot write the journal in $journal."; }
has() { grep -q "^$1 " "$journal/events"; }

refuse_inside() {
	[ -z "${PVESTACK_RUNS_ELSEWHERE:-}" ] || return 0
	what=$1
	shift
	for mark in "$@"; do
		for own in $own_marks; do
			[ "$mark" != "$own" ] || fail "This machine is $what, which the plan stops. Run the script elsewhere." \
				"If it only shares the name or ID $mark, set PVESTACK_RUNS_ELSEWHERE=1."
		done
	done
}

refuse_if_held() {
	holder=$(readlink "$1") && kill -0 "$holder" 2>/dev/null || return 0
	fail "Another run is under way, as process $holder. If that is no such script, remove $1."
}

# A lock is a link to the process that holds it. The script of a later round has its own, since it can outlive its caller.
take_lock() {
	lock=$state/${PVESTACK_OUTER_SCRIPT:+round-}lock
	refuse_if_held "$state/round-lock"
	if ! ln -s $$ "$lock" 2>/dev/null; then
		refuse_if_held "$lock"
		rm -f "$lock"
		ln -s $$ "$lock" 2>/dev/null
		sleep 1 # of two runs that clear a dead one's lock at once, only the later keeps it
		[ "$(readlink "$lock")" = $$ ] || fail "Another run has just begun."
	fi
	trap 'rm -f "$lock"' EXIT
}

interrupted() {
	[ -z "$ticker" ] || kill "$ticker" 2>/dev/null
	[ -z "$child" ] || { kill "$child" && wait "$child"; } 2>/dev/null
	[ -z "${PVESTACK_OUTER_SCRIPT:-}" ] || exit 1
	fail "Interrupted. To go on: sh $script    To take back what was done: sh $script undo"
}

# await runs a command so that a signal ends it at once.
await() {
	"$@" </dev/null &
	child=$!
	wait "$child"
	status=$?
	child=''
	return "$status"
}

# over_ssh HOST COMMAND gives 255 only if the session failed, or a shutdown ended the command with a signal.
# Proxmox's tools exit with 255 too.
over_ssh() {
	case $1 in -*) fail "ssh would take the host's name $1 for an option." ;; esac
	await sh -c "exec $ssh_command \"\$@\"" ssh "$1" \
		"$2; status=\$?; case \$status in 255) exit 1 ;; 129 | 143) exit 255 ;; esac; exit \$status"
}

find_program() {
	eval "set -- $1"
	command -v "$1" >/dev/null || fail "Step $number needs $1, which is not on the PATH. Nothing has been changed."
}

# reach STEP ACTION HOST tries the step's ssh, or finds its program on this machine, before anything is changed.
reach() {
	[ -n "$3" ] || { find_program "$command"; return; }
	case " $reached " in *" $3 "*) return 0 ;; esac
	attempts=3
	until over_ssh "$3" true; do
		attempts=$((attempts - 1))
		[ "$attempts" -gt 0 ] || fail "Cannot log in to $3 with: $ssh_command. Nothing has been changed." \
			"To use another command, set PVESTACK_SSH."
	done
	reached="$reached $3"
}

# Every command can run twice, so a session that drops is opened again until the step's time is up.
on_host() {
	until over_ssh "$run_on" "$1"; do
		[ "$status" -eq 255 ] && [ $(($(date +%s) - began)) -lt "$limit" ] || return "$status"
		await sleep 5
	done
}

# A command goes on without its session. So one that changes something holds a lock on the host, on root's home.
changes_host() { [ -n "$run_on" ] && [ "$action" = "${action#wait_}" ]; }

run_command() {
	if changes_host; then
		on_host "flock -o ~ $command"
	elif [ -n "$run_on" ]; then
		on_host "$command"
	else
		await sh -c "exec $command"
	fi
}

tick() {
	while sleep 30 >/dev/null 2>&1 && kill -0 $$ 2>/dev/null; do
		say "  Still at step $number of $step_count, after $(($(date +%s) - began)) s of at most $limit s."
	done
}

run_step() {
	say "$round_name, step $number of $step_count${run_on:+, on $run_on}: $message"
	note "begun $number $action"
	began=$(date +%s)
	tick &
	ticker=$!
	run_command
	result=$?
	kill "$ticker" 2>/dev/null
	ticker=''
	[ "$result" -eq 0 ] || stop_at_failure
	note "done $number $action"
	say "  Done after $(($(date +%s) - began)) s."
}

stop_at_failure() {
	[ "$result" -ne 124 ] || say "  Its $limit s are up."
	[ "$result" -ne 255 ] || [ -z "$run_on" ] || say "  $run_on has not been in reach for $limit s."
	say "Step $number has failed, with status $result. Its command: $command"
	say "Nothing is taken back unless you ask. What undo would do:"
	say "$(each_step list_undo | grep . || echo '  Nothing.')"
	fail "To go on from this step: sh $script    To take back what was done: sh $script undo"
}

# step NUMBER ACTION HOST SECONDS UNDOES reads its message and its command, and does what each_step was asked to.
step() {
	number=$1 action=$2 run_on=$3 limit=$4 undoes=$5
	IFS= read -r message
	IFS= read -r command
	"$for_each_step" "$@"
}

each_step() {
	for_each_step=$1
	first_round
}

gate_has_expired() {
	! has "done [0-9]* reboot" && [ $(($(date +%s) - $(sed -n "s/^done $number gate //p" "$journal/events" | tail -n 1))) -gt "$gate_life" ]
}

go_on() {
	if ! has "done $number" || { [ "$action" = gate ] && gate_has_expired; }; then run_step; fi
}

is_due_in_undo() { [ "$undoes" -ne 0 ] && has "begun $undoes" && ! has "done $number"; }
list_undo() { if is_due_in_undo; then printf '  - %s\n' "$message"; fi; }

# let_end waits for the command of a step that was interrupted, which could else redo what is taken back.
let_end() {
	changes_host && has "begun $number" && ! has "done $number" || return 0
	say "Waiting until step $number has ended on $run_on."
	began=$(date +%s)
	on_host 'flock ~ true' || fail "$run_on is not in reach. To try again: sh $script undo"
}

take_back() { if is_due_in_undo; then run_step; fi; }

# run_round NUMBER [undo] runs the script of a later round.
run_round() {
	await env PVESTACK_OUTER_SCRIPT="$script" PVESTACK_JOURNAL="$journal/round-$1" sh "$journal/round-$1.sh" "${2:-run}" || exit 1
}

# later NUMBER NAME reads the command that plans a round. Only a round that has begun keeps its plan.
later() {
	IFS= read -r planner
	if ! grep -qs '^begun ' "$journal/round-$1/events"; then
		[ "$mode" = run ] || return 0
		say "Planning the round of $2 anew."
		if ! await sh -c "exec $planner --output=script" >"$journal/round-$1.sh"; then
			await sh -c "exec $planner" >&2
			say "$2 has not been touched, and the rounds before it are complete."
			fail "To try again: sh $script    To accept a new cost, make a new plan for the hosts that are left."
		fi
	fi
	run_round "$1" "$mode"
}

mode=${1:-run}
[ "$mode" = run ] || [ "$mode" = undo ] || fail "Usage: sh $script [undo]"
own_marks=$({ hostname -s; cat /etc/machine-id /sys/class/dmi/id/product_uuid; } 2>/dev/null | tr '[:upper:]' '[:lower:]')
what_stops
command -v timeout >/dev/null || fail "This needs the command timeout, from GNU coreutils."
mkdir -p "$state" "$journal" && : >>"$journal/events" || exit 1
take_lock
trap interrupted HUP INT TERM

if has finished; then
	say "The round of $round_name is complete."
elif [ "$mode" = undo ]; then
	! has begun || note undoing
	each_step let_end
	each_step take_back
	say "What the round of $round_name had done is taken back. Make a new plan to try again."
	exit 0
elif has undoing; then
	fail "This round has been taken back, or is being so. To finish that: sh $script undo    Then make a new plan."
else
	reached=''
	has begun || each_step reach
	each_step go_on
	note finished
	say "The round of $round_name is complete."
fi
later_rounds
[ "$mode" = undo ] || [ -z "$left_out" ] || fail "Not rebooted, since the plan had no round for them: $left_out"
