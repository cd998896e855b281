#!/bin/sh
# build/fakecloud is a link to this.
tests=$(dirname "$(dirname "$(readlink -f "$0")")")
PYTHONPATH=$tests exec /usr/bin/python3 -m fakecloud "$@"
