#!/usr/bin/env bash
# Applies docker/kubernetes.yaml to a real API server, on loopback, under the strictest Pod Security level. No pod runs.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tools=$root/build/kubernetes
[[ -d $tools ]] || micromamba create -qy -p "$tools" -c conda-forge etcd kubernetes-client kubernetes-server
PATH=$tools/bin:$PATH
scratch=$(mktemp -d)
cd "$scratch"
trap 'jobs -p | xargs -r kill -9; wait 2>/dev/null; rm -rf "$scratch"' EXIT

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens
openssl genrsa -out key 2048
etcd --listen-client-urls http://127.0.0.1:23790 --advertise-client-urls http://127.0.0.1:23790 \
  --listen-peer-urls http://127.0.0.1:23800 2>etcd.log &
kube-apiserver --etcd-servers http://127.0.0.1:23790 --bind-address 127.0.0.1 --secure-port 16443 --cert-dir . \
  --advertise-address 192.0.2.1 --endpoint-reconciler-type none --token-auth-file tokens \
  --service-account-key-file key --service-account-signing-key-file key --service-account-issuer test 2>server.log &
kubectl() {
  command kubectl --kubeconfig /dev/null --cache-dir cache --server https://127.0.0.1:16443 --token "$token" \
    --certificate-authority apiserver.crt --tls-server-name kubernetes "$@"
}
for _ in {1..60}; do
  if kubectl get namespace default &>/dev/null; then break; fi
  sleep 1
done
kubectl label namespace default pod-security.kubernetes.io/warn=restricted
kubectl apply --validate=strict --warnings-as-errors -f "$root/docker/kubernetes.yaml"
