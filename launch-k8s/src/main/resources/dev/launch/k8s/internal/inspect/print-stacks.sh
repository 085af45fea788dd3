# Halts this container's Python processes, says so, and after a line of input has each print its stack.
# With PYTHONFAULTHANDLER, a process does that on SIGABRT. It takes no privilege.
exec 2>/dev/null
field() {
  sed -n "s/^$2:[[:space:]]*//p" /proc/$1/status
}
variable() {
  tr '\0' '\n' </proc/$1/environ | sed -n "s/^$2=//p"
}
rank() {
  number=$(variable $1 OMPI_COMM_WORLD_RANK)
  [ -n "$number" ] || number=$(variable $1 RANK)
  node=$(variable $1 NODE_RANK) here=$(variable $1 LOCAL_RANK) each=$(variable $1 PET_NPROC_PER_NODE)
  # Lightning tells its processes only their place on the node.
  if [ -z "$number" ] && [ -n "$node$here" ]; then
    number=$(expr "${node:-0}" \* "${each:-1}" + "${here:-0}")
  fi
  echo "$number"
}
# The bit PF_SIGNALED shows as soon as the stack is printed, and long before the process has gone.
dying() {
  read -r stat </proc/$1/stat || return 0
  set -- ${stat##*) }
  [ $(($7 & 1024)) != 0 ]
}
# Stacks that are printed at once would be mixed up, so each is waited for. That must be quick,
# since torchrun ends the other workers when it notices the first. Process 1 cannot be signalled to die.
print_stack() {
  printf '\nlaunch-stack: rank=%s pid=%s parent=%s\n' "$3" $1 $2 >>/proc/$1/fd/2
  kill -ABRT $1
  kill -CONT $1
  tries=0
  until dying $1 || [ $((tries += 1)) -gt 2010 ]; do
    [ $tries -le 2000 ] || sleep 0.1
  done
}

ranks= launchers=
for pid in $(ls /proc | grep '^[0-9]' | sort -n); do
  case $(readlink /proc/$pid/exe) in */python*) ;; *) continue ;; esac
  case $(tr '\0\n' '\n ' </proc/$pid/cmdline | head -n 3 | tr '\n' ' ') in
    *resource_tracker* | *compile_worker* | */wandb/* | *-m\ wandb*) continue ;;
    */torchrun\ * | *torch.distributed.* | */accelerate\ launch* | */accelerate-launch* | *accelerate.commands.* | */deepspeed\ * | *deepspeed.launcher.*)
      launchers="$launchers $pid $(field $pid PPid)"
      continue ;;
  esac
  # A process that does not catch SIGABRT would only die of it.
  case $(field $pid SigCgt) in *[2367abef]?) ranks="$ranks $pid" ;; esac
done

workers= first=
for pid in $ranks; do
  case "$launchers " in *" $pid "*) continue ;; esac
  # Keeps its memory out of a core dump.
  echo 0 >/proc/$pid/coredump_filter
  worker=$pid,$(field $pid PPid),$(rank $pid | tr -cd 0-9)
  if [ $pid = 1 ]; then first=$worker; else workers="$workers $worker"; fi
done
signal_all() {
  for pid in $ranks $launchers; do
    [ $pid -le 1 ] || kill -$1 $pid
  done
}
print_stacks() {
  for worker in "$@"; do
    rest=${worker#*,}
    print_stack ${worker%%,*} ${rest%,*} "${rest#*,}"
  done
}

[ -n "$first$workers" ] || exit 0
signal_all STOP
# Process 1 cannot be halted, so it prints while its peers still live.
print_stacks $first
echo halted
read -r go
print_stacks $workers
signal_all CONT
