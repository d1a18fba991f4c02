#!/usr/bin/env bash
# Installs the .deb, the wheel and the package from a git URL, and uses them with the checkout hidden.
# Needs root and a built build/reprise. All happens in a mount namespace, on overlays that vanish.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if [[ ${1:-} != --inside ]]; then
  work=$(mktemp -d)
  trap 'rmdir "$work"' EXIT
  unshare --mount "$root/tests/install/check.sh" --inside "$work"
  exit
fi

work=$2
mount -t tmpfs tmpfs "$work"
cd "$work"
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1 MPLCONFIGDIR=$work/matplotlib
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

cpack --config "$root/build/CPackConfig.cmake" -B packages
cp -r "$root/python" wheel-source
git -c safe.directory='*' clone --quiet "$root" repository
python3 -m venv venv
venv/bin/pip wheel --no-deps --wheel-dir packages ./wheel-source
rm -r wheel-source

mount -t tmpfs tmpfs "$root"
for folder in usr var etc; do
  mkdir -p "layers/$folder/upper" "layers/$folder/work"
  mount -t overlay overlay "/$folder" \
    -o "lowerdir=/$folder,upperdir=$work/layers/$folder/upper,workdir=$work/layers/$folder/work"
done

echo "The .deb"
dpkg --path-include='/usr/share/doc/reprise/*' --install packages/*.deb
for library in libhdf5 libboost-mpi libhwy openmpi-bin; do
  [[ $(dpkg-query --show --showformat='${Depends}' reprise) == *"$library"* ]]
done
mpirun --oversubscribe -n 2 reprise run /usr/share/reprise/studies/paper.toml -o paper.h5 >/dev/null

echo "The wheel"
venv/bin/pip install --no-compile packages/*.whl
[[ $(venv/bin/reprise-report --version) == "reprise-report $(reprise --version | cut -d ' ' -f 2)" ]]
venv/bin/reprise-report paper.h5 -o from-wheel
[[ -s from-wheel/networks-diffusion1.pdf ]]

echo "The git URL"
venv/bin/pip uninstall --yes reprise
venv/bin/pip install "git+file://$work/repository#subdirectory=python"
rm -rf repository
venv/bin/reprise-report paper.h5 -o from-git --target diffusion1
[[ -s from-git/networks-diffusion1.pdf ]]

echo "The C++ example"
cmake -S /usr/share/doc/reprise/example -B example >/dev/null
cmake --build example
example/train
