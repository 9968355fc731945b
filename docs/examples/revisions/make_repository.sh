#!/bin/sh
# Makes my-planner/, a git repository that stands in for your own: astar.py on `main`, and a change on a branch.
set -e
cd "$(dirname "$0")"
if [ -e my-planner ]; then
    echo "my-planner is there already. Remove it to start again."
    exit
fi
commit() { git -c user.name=example -c user.email=example@example.org commit --quiet --all --message "$1"; }

mkdir my-planner
cd my-planner
git init --quiet --initial-branch=main
cp ../astar.py .
git add astar.py
commit "Search with A*"

git switch --quiet --create tie-breaking
sed 's/return steps + estimate, 0$/return steps + estimate, estimate/' ../astar.py > astar.py
commit "Break ties in favour of states near the goal"
