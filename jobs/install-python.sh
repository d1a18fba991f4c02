#!/usr/bin/env bash
# Makes build/venv, with the Python package of this checkout and what it needs from PyPI.
# Usage: install-python.sh [test|test,lint]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/build/venv
extras=${1:-}

# The mark holds the extras installed, and is older than a changed list of dependencies.
mark=$venv/installed
[[ $mark -nt $root/python/pyproject.toml && $(<"$mark") == "$extras"* ]] && exit 0

echo "Installing with pip into $venv: matplotlib, netCDF4, numpy, pandas and xarray" \
  "${extras:+"(and the tools to $extras)"}" >&2
python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check \
  --editable "$root/python${extras:+[$extras]}" >&2
echo "$extras" >"$mark"
