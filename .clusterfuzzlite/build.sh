#!/usr/bin/env bash
exec "$SRC/assoc/ci/oss-fuzz"
