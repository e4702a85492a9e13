# Runs the restore command that follows the size of its input in the arguments. A broken connection looks like the end
# of the input. So if the input ends early, all processes of this exec are killed before the command sees that end.
size=$1
shift
{
	trap '' PIPE # a command may stop reading, and its own exit code counts then
	[ "$(tee /dev/fd/3 2>/dev/null | wc -c)" -eq "$size" ] || kill -s KILL 0
} 3>&1 | "$@"
