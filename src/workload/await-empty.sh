#!/bin/sh
# Cordons the nodes that a label selects, and ends once only daemon pods run on them.
set -eu
selector=$1 sleep=$2

# A static pod's owner is its node.
# shellcheck disable=SC2016 # These are the template's variables.
others='{{range .items}}{{$daemon := false}}
  {{- range .metadata.ownerReferences}}{{if eq .kind "DaemonSet" "Node"}}{{$daemon = true}}{{end}}{{end}}
  {{- if not $daemon}} {{.metadata.namespace}}/{{.metadata.name}}{{end}}{{end}}'

kubectl cordon --selector "$selector"
while :; do
  nodes=$(kubectl get nodes --selector "$selector" --output 'jsonpath={.items[*].metadata.name}')
  left=
  for node in $nodes; do
    left=$left$(kubectl get pods --all-namespaces --output "go-template=$others" \
      --field-selector "spec.nodeName=$node,status.phase!=Succeeded,status.phase!=Failed")
  done
  [ -n "$left" ] || exit 0
  echo "waiting for$left"
  "$sleep" 20
done
