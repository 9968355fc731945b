#!/usr/bin/env bash
# Makes a virtualenv with this checkout in it, and hands over to `plannerbench setup`, whose flags it takes.
# PYTHON_BIN chooses the interpreter.
set -eo pipefail

checkout=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
python=${PYTHON_BIN:-python3}
work_dir=$checkout/benchmark-run
venv_dir='' install=always list=no previous=''
for argument in "$@"; do
    case "$previous=$argument" in
        --work-dir=*) work_dir=$argument ;;
        --venv-dir=*) venv_dir=$argument ;;
    esac
    case $argument in
        --work-dir=*) work_dir=${argument#*=} ;;
        --venv-dir=*) venv_dir=${argument#*=} ;;
        --skip-install) install=never ;;
        --list-configs) list=yes ;;
        -h | --help) [ $install = never ] || install=if-needed ;;
    esac
    previous=$argument
done
venv_dir=${venv_dir:-$work_dir/venv}
venv_dir=${venv_dir/#\~\//$HOME/}

fail() { echo "setup_benchmark.sh: error: $1" >&2; exit 2; }
has_package() { "$1" -P -c 'import pytest_plannerbench' 2>/dev/null; }
require_python() {
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "$python is not Python 3.11 or later. Load a newer one, or name it in PYTHON_BIN."
}

if [ $list = yes ]; then
    require_python
    PYTHONPATH=$checkout exec "$python" -P -c 'from pytest_plannerbench.workspace.shipped import menu; print(menu())'
fi

# The command is younger than pyproject.toml unless the dependencies may have changed since it was installed.
if has_package "$venv_dir/bin/python" && { [ $install != always ] || [ ! "$checkout/pyproject.toml" -nt "$venv_dir/bin/plannerbench" ]; }; then
    python=$venv_dir/bin/python
elif [ $install = always ] || ! has_package "$python"; then
    [ $install != never ] || fail "neither $venv_dir nor $python has pytest-plannerbench. Drop --skip-install."
    if ! "$venv_dir/bin/python" -c 'import pip' 2>/dev/null; then
        require_python
        "$python" -m venv "$venv_dir" || fail "cannot make the virtualenv $venv_dir."
    fi
    python=$venv_dir/bin/python
    echo "==> Installing pytest-plannerbench into $venv_dir" >&2
    "$python" -m pip install --quiet --disable-pip-version-check -e "$checkout" >&2 ||
        fail "pip could not install $checkout. Mend what it reports, and run this again."
fi
exec "$python" -P -m pytest_plannerbench setup --default-work-dir="$checkout/benchmark-run" "$@"
