#!/usr/bin/env bash
# Prints the git tag for a version.
echo "v${1#v}"
