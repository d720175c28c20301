#!/usr/bin/env bash
# Gradescope's images have an older Python, which serves only to install ours from conda-forge.
set -euo pipefail
cd "$(dirname "$0")"
[ -f constraints.txt ] || cd /autograder/source

if ! python3 -c 'import ctypes, pip; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null; then
  apt-get update
  apt-get install -y python3-pip libseccomp2
fi

python3 -m pip install --no-cache-dir --target installer py-rattler
PYTHONPATH=installer python3 - <<'END'
import asyncio
import os
import rattler

async def install_python():
    specs = open("conda-packages.txt").read().split()
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, os.path.abspath("python"), show_progress=False)

asyncio.run(install_python())
END
rm -r installer
python/bin/python -m pip install --no-cache-dir -r requirements.txt -c constraints.txt
