#!/usr/bin/env bash
# Applies sweep-job.yaml to a real API server and Job controller on loopback, and plays the kubelet: it runs each
# pod's command in podman, evicts one pod, and merges the shards.
#
# It needs etcd, kube-apiserver, kube-controller-manager, kubectl, podman, jq and openssl. No image is pulled:
# the pods see this machine's /usr in place of Debian's.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in etcd kube-apiserver kube-controller-manager kubectl podman jq openssl; do
	command -v $program >/dev/null || { echo "$program is not on PATH" >&2; exit 2; }
done

port=${PORT:-26440} # and the next two
temp=$(mktemp -d)
image=localhost/seedsweep-pod:$$
servers=()
trap 'kill -KILL "${servers[@]}" 2>/dev/null; podman rmi $image >/dev/null; rm -rf "$temp"' EXIT

fail() {
	echo "$1" >&2
	tail -n 5 "$temp"/*.log >&2
	exit 1
}

serve() {
	"$@" >"$temp/$1.log" 2>&1 &
	servers+=($!)
	disown
}

mkdir -p "$temp/volume" "$temp/root"
ln -s usr/bin usr/lib usr/lib64 "$temp/root"
tar -c -C "$temp/root" . | podman import --quiet - $image >/dev/null
go run ./cmd/explore build -o "$temp/volume/sweeper" ./workloads/examples/primary

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$temp/tokens.csv"
openssl genrsa -out "$temp/accounts.key" 2048 2>/dev/null
export KUBECONFIG=$temp/kubeconfig KUBECACHEDIR=$temp/cache
cat >"$KUBECONFIG" <<CONFIG
{"apiVersion": "v1", "kind": "Config", "current-context": "check",
 "clusters": [{"name": "check", "cluster": {"server": "https://127.0.0.1:$port", "certificate-authority": "$temp/certs/apiserver.crt"}}],
 "users": [{"name": "check", "user": {"token": "$token"}}],
 "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check", "namespace": "default"}}]}
CONFIG

etcd=http://127.0.0.1:$((port + 1))
serve etcd --data-dir "$temp/etcd" --listen-client-urls $etcd --advertise-client-urls $etcd --listen-peer-urls http://127.0.0.1:$((port + 2))
serve kube-apiserver --etcd-servers $etcd --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
	--endpoint-reconciler-type none --cert-dir "$temp/certs" --token-auth-file "$temp/tokens.csv" --authorization-mode RBAC \
	--service-account-issuer https://127.0.0.1 --service-cluster-ip-range 10.0.0.0/24 \
	--service-account-key-file "$temp/accounts.key" --service-account-signing-key-file "$temp/accounts.key"
deadline=$((SECONDS + 600))
until kubectl get --raw /readyz >/dev/null 2>&1; do
	((SECONDS < deadline)) && kill -0 "${servers[@]}" || fail "the API server did not start"
	sleep 1
done
serve kube-controller-manager --kubeconfig "$KUBECONFIG" --controllers job,serviceaccount --leader-elect=false --secure-port 0
kubectl version

sed 's/0\.\.100_000/0..80/' deploy/sweep-job.yaml | kubectl apply --validate=strict --warnings-as-errors -f -

set_status() { kubectl patch pod "$1" --subresource=status --patch "{\"status\": $2}" >/dev/null; }

run_pod() {
	local pod command variables
	pod=$(kubectl get pod "$1" -o json)
	mapfile -d '' command < <(jq -j '.spec.containers[0].command[] + "\u0000"' <<<"$pod")
	# The controller adds the index, as a reference to a label or an annotation of the pod.
	mapfile -t variables < <(jq -r '.metadata as $m | .spec.containers[0].env[] | "--env=\(.name)=\(.value //
		(.valueFrom.fieldRef.fieldPath | capture("metadata.(?<map>\\w+)..(?<key>.*)..$") | $m[.map][.key]))"' <<<"$pod")
	# podman's own limits may be above the host's, and the container then does not start.
	podman run --rm --ulimit=nofile=4096:4096 --ulimit=nproc=4096:4096 \
		--network=none --env=PATH=/usr/bin "${variables[@]}" --volume /usr:/usr:ro \
		--volume "$temp/volume:$(jq -r '.spec.containers[0].volumeMounts[0].mountPath' <<<"$pod")" $image "${command[@]}" >"$temp/pod.log" 2>&1
}

evicted=
until [ "$(kubectl get job seedsweep -o 'jsonpath={.status.conditions[?(@.type=="Complete")].status}')" = True ]; do
	((SECONDS < deadline)) || fail "the Job did not complete"
	for name in $(kubectl get pods --field-selector status.phase=Pending -o 'jsonpath={.items[*].metadata.name}'); do
		if [ -z "$evicted" ]; then
			evicted=$name
			set_status "$name" '{"phase": "Failed", "conditions": [{"type": "DisruptionTarget", "status": "True"}]}'
			continue
		fi
		run_pod "$name" || fail "pod $name failed"
		set_status "$name" '{"phase": "Succeeded"}'
	done
	sleep 1
done
kubectl get job seedsweep
[ -z "$(kubectl get job seedsweep -o 'jsonpath={.status.failed}')" ] || fail "the eviction counted as a failure"

cd "$temp/volume"
export XDG_CACHE_HOME=$temp/cache
./sweeper corpus merge shards --corpus merged --json merged.json >/dev/null
./sweeper --seeds 0..80 --no-shrink --corpus whole --json whole.json >/dev/null
digests() { jq -c '[.tests[] | [.test, .runs, .digest]]' "$1"; }
[ "$(digests merged.json)" = "$(digests whole.json)" ] || fail "the merged shards differ from one whole sweep"
echo "the merged shards equal one whole sweep: $(digests merged.json)"
