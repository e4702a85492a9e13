# Runs the dump command that is given as arguments. A container runtime leaves a command running when its client is
# gone, and a dump would then hold its locks for ever. So the output passes through cat, which is ended when the
# standard input closes, as it does with the connection. The command then finds its output closed, as in any pipeline.
exec 3<&0 4>&1

relay() {
	exec 6<&0
	cat <&6 >&4 &
	copier=$!
	exec 6<&-
	{ read -r _ <&3; kill "$copier"; } >/dev/null 2>&1 4>&- 5>&- &
	watcher=$!
	wait "$copier" || echo 125 >&5
	kill "$watcher" 2>/dev/null
	wait 2>/dev/null
}

# The command's exit code comes back on descriptor 5, as does one for cat if that fails. All of them must be 0.
codes=$({ { "$@" </dev/null 3<&- 4>&- 5>&-; echo $? >&5; } | relay; } 5>&1)
for code in ${codes:-125}; do
	[ "$code" = 0 ] || exit "$code"
done
