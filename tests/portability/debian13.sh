#!/usr/bin/env bash
# Runs the demo and the suites in a bare Debian 13, which has neither GCC 16 nor CMake 4.4.
# usage: debian13.sh FOLDERS...   that hold those two on this machine, with /usr/local/bin if their links are there
# shellcheck source=tests/portability/root.sh
source "$(dirname "$0")/root.sh"
shared=("$@")
bootstrap trixie
copy_checkout
time inside /scorenet/run demo
inside /scorenet/run test
