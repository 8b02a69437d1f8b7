#!/usr/bin/env bash
# Runs a command on the first host of an emulated network, and removes the network afterwards. It needs root.
#
#   network.sh mpirun -n 8 ./app
#
# Each host is a network namespace, and one more holds the switches. No interface or route outside them is touched.
set -euo pipefail

# By site: its hosts, the Mbit/s of each host's link, and those of its link to the core.
read -ra sites <<<"${SITES:-3:100:50 3:100:40 2:100:25}"
# By site: the milliseconds by which its link to the core delays each direction. Two sites are the sum of theirs apart.
read -ra delays <<<"${DELAYS:-}"
# In place of the sites: for each host but the first, the Mbit/s of its own links to all hosts before it, as in "4 2:8".
read -ra mesh <<<"${MESH:-}"
# The bytes that a link lets through at once after a pause, and the longest wait in its queue.
burst=4542
queue=50ms
congestion=${CONGESTION:-cubic}

[ $# -gt 0 ] || { echo "usage: $0 COMMAND..." >&2; exit 2; }
[ "$(id -u)" = 0 ] || { echo "error: network namespaces need root" >&2; exit 2; }
if [ ${#delays[@]} -gt 0 ]; then
  [[ ${#delays[@]} = "${#sites[@]}" && ${delays[*]} =~ ^[0-9\ ]+$ ]] ||
    { echo "error: DELAYS needs whole milliseconds for each of the ${#sites[@]} sites" >&2; exit 2; }
  command -v wirefilter >/dev/null || { echo "error: DELAYS needs wirefilter, of the package vde2" >&2; exit 2; }
fi

here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d -t gcs-XXXXXXXX)
prefix=$(basename "$scratch")
switches=$prefix-switches
made=()

remove() {
  trap '' INT TERM HUP
  for namespace in "${made[@]}"; do
    ip netns pids "$namespace" | xargs -r kill -KILL 2>/dev/null || true
    ip netns delete "$namespace" || true
  done
  rm -rf "$scratch"
}
trap remove EXIT
trap 'exit 130' INT TERM HUP

add_namespace() {
  ip netns add "$1"
  made+=("$1")
  ip -n "$1" link set dev lo up
}

add_switch() {
  ip -n "$switches" link add name "$1" up type bridge
}

# namespace, interface, Mbit/s
shape() {
  tc -n "$1" qdisc add dev "$2" root tbf rate "$3mbit" burst "$burst" latency "$queue"
  ip -n "$1" link set dev "$2" up
}

# switch, its port, the other end's namespace and interface, Mbit/s
add_cable() {
  ip -n "$switches" link add name "$2" master "$1" type veth peer name "$4" netns "$3"
  shape "$switches" "$2" "$5"
  shape "$3" "$4" "$5"
}

# switch, its port, the other end's interface, Mbit/s, milliseconds
# Frames leave the shaper by a tap and wait in wirefilter, since not every kernel has netem.
add_long_cable() {
  local end attempt
  for end in "$2" "$3"; do
    ip -n "$switches" tuntap add dev "$end" mode tap
    shape "$switches" "$end" "$4"
    # -v takes no address with a colon, but a file that holds one. Joined by pipes instead, wirefilter loses frames.
    echo "tap://$end" >"$scratch/$end"
  done
  ip -n "$switches" link set dev "$2" master "$1"
  ip netns exec "$switches" wirefilter --daemon -v "$scratch/$2:$scratch/$3" -d "$5" </dev/null
  for ((attempt = 0; attempt < 100; attempt++)); do
    [[ $(ip -n "$switches" link show dev "$2")$(ip -n "$switches" link show dev "$3") = *NO-CARRIER* ]] || return 0
    sleep 0.05
  done
  echo "error: wirefilter did not start" >&2
  exit 1
}

# A host of the mesh. Its address is on a bridge without ports, which is the interface that Open MPI is told of.
add_meshed_host() {
  add_namespace "$prefix-$1"
  ip -n "$prefix-$1" link add name eth0 up type bridge
  ip -n "$prefix-$1" address add "10.0.0.$(($1 + 1))/24" dev eth0
  echo "10.0.0.$(($1 + 1)) slots=1" >>"$scratch/hosts"
}

# host, the host at the other end of its cable, Mbit/s
route_directly() {
  shape "$prefix-$1" "to$2" "$3"
  ip -n "$prefix-$1" route add "10.0.0.$(($2 + 1))" dev "to$2" src "10.0.0.$(($1 + 1))" congctl "$congestion"
}

if [ ${#mesh[@]} -gt 0 ]; then
  sites=()
  add_meshed_host 0
  for row in "${!mesh[@]}"; do
    host=$((row + 1))
    add_meshed_host "$host"
    IFS=: read -ra rates <<<"${mesh[row]}"
    for other in "${!rates[@]}"; do
      ip -n "$prefix-$host" link add name "to$other" type veth peer name "to$host" netns "$prefix-$other"
      route_directly "$host" "$other" "${rates[other]}"
      route_directly "$other" "$host" "${rates[other]}"
    done
  done
fi

add_namespace "$switches"
add_switch core
host=0
for site in "${!sites[@]}"; do
  IFS=: read -r hosts access uplink <<<"${sites[site]}"
  add_switch "site$site"
  if [ "${delays[site]:-0}" -gt 0 ]; then
    add_long_cable core "down$site" "up$site" "$uplink" "${delays[site]}"
  else
    add_cable core "down$site" "$switches" "up$site" "$uplink"
  fi
  ip -n "$switches" link set dev "up$site" master "site$site"
  for ((last = host + hosts; host < last; host++)); do
    add_namespace "$prefix-$host"
    add_cable "site$site" "port$host" "$prefix-$host" eth0 "$access"
    ip -n "$prefix-$host" address add "10.0.0.$((host + 1))/24" dev eth0
    ip -n "$prefix-$host" route replace 10.0.0.0/24 dev eth0 congctl "$congestion"
    echo "10.0.0.$((host + 1)) slots=1" >>"$scratch/hosts"
  done
done

export NAMESPACE_PREFIX=$prefix TMPDIR=$scratch
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_orte_default_hostfile=$scratch/hosts OMPI_MCA_plm_rsh_agent=$here/enter.sh
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=eth0 OMPI_MCA_oob_tcp_if_include=eth0
# The hosts share this machine's cores.
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_rtc=^hwloc
# In the background, so that a signal is acted on at once.
"$here/enter.sh" 10.0.0.1 "${@@Q}" <&0 &
wait $!
