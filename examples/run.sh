#!/usr/bin/env bash
# Builds what it needs, and runs one example. See: examples/run.sh --help
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
module=examples main=dev.launch.examples.Main options=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
if [[ ${1:-} = bench ]]; then
  module=examples/bench main=dev.launch.bench.Bench options=()
  shift
fi

built=$root/$module/target/built
if [[ ! -f $built || -n $(find "$root" -name target -prune -o \( -path '*/src/*' -o -name pom.xml \) -newer "$built" -print -quit) ]]; then
  echo "Building ..." >&2
  (cd "$root" && mvn --batch-mode --quiet -Dquick -Dstyle.color=never --projects "$module" --also-make compile) >&2
  cp "$root/$module/target/classpath" "$built"
fi
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" ${options[@]+"${options[@]}"} -Dfile.encoding=UTF-8 -Dlaunch.root="$root" \
  -cp "$root/$module/target/classes:$(<"$built")" "$main" "$@"
