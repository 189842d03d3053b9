#!/usr/bin/env bash
# Tries the .deb and the tarball in bare Debian 12 and 13, which have nothing of the checkout.
# shellcheck source=tests/portability/root.sh
source "$(dirname "$0")/root.sh"
"$root/run" package

for suite in bookworm trixie; do
  bootstrap "$suite"
  cp "$root"/build/packages/scorenet* "$system/tmp"
  "$root/build/bin/scorenet-sample" loans 2000 >"$system/tmp/loans.csv"
  cat >"$system/tmp/try" <<'END'
cd "$(mktemp -d)"
export SCORENET_SERVER=unix:socket PATH=$1:$PATH
scorenet-server --listen unix:socket --http 127.0.0.1:0 &
trap 'kill $!; wait $!' EXIT
timeout 10 sh -c 'until scorenet health 2>/dev/null; do sleep 0.1; done'
gzip </tmp/loans.csv | scorenet train loans - --label status >/dev/null
[ "$(scorenet predict loans /tmp/loans.csv | wc -l)" = 2001 ]
END
  inside sh -ec 'tar -xzf /tmp/*.tar.gz -C /opt && sh -e /tmp/try /opt/scorenet-*/bin && rm -r /opt/scorenet-*'
  inside sh -ec 'dpkg -i /tmp/*.deb && sh -e /tmp/try /usr/bin'
  inside sh -ec 'apt-get install -qy --no-install-recommends systemd >/dev/null && systemd-analyze verify scorenet.service'
  echo "Both packages work on $suite."
done
