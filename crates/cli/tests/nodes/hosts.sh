#!/bin/sh
# Joins four hosts by a switch, each in a network namespace whose name starts with $1. When standard input closes, as it
# does however the test ends, it kills all that runs on them and removes them, and the directory $2.
set -eu
prefix=$1 directory=$2
hosts="master node1 node2 node3"

remove() {
  set +e
  for host in $hosts switch; do
    while pids=$(ip netns pids "$prefix-$host") && [ -n "$pids" ]; do
      echo "$pids" | xargs kill -KILL
      sleep 0.1
    done
    ip netns delete "$prefix-$host"
  done 2>/dev/null
  rm -rf "$directory"
}
trap remove EXIT

ip netns add "$prefix-switch"
ip -n "$prefix-switch" link add bridge0 type bridge
ip -n "$prefix-switch" link set bridge0 up
echo "127.0.0.1 localhost" >"$directory/hosts"
number=10
for host in $hosts; do
  ip netns add "$prefix-$host"
  ip -n "$prefix-switch" link add name "$host" type veth peer name eth0 netns "$prefix-$host"
  ip -n "$prefix-switch" link set dev "$host" master bridge0 up
  ip -n "$prefix-$host" address add "10.77.0.$number/24" dev eth0
  ip -n "$prefix-$host" link set eth0 up
  ip -n "$prefix-$host" link set lo up
  echo "10.77.0.$number $host" >>"$directory/hosts"
  number=$((number + 1))
done
echo ready
read -r _ || true
