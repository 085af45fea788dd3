#!/usr/bin/env bash
# Uses Launch as a newcomer does: from outside the checkout, with the last commit's jars, on a real
# cluster. LAUNCH_TEST_KUBECONFIG may name the cluster. JAVA25_HOME names a JDK 25.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
version=0.3.0
java25=${JAVA25_HOME:-$(echo /usr/lib/jvm/*25*)}
cluster=(env CLUSTER_DIR="$work/cluster" bash "$root/launch-k8s/src/main/resources/dev/launch/k8s/testing/local-cluster")
trap '"${cluster[@]}" down; rm -rf "$work"' EXIT
[[ -x $java25/bin/java ]] || { echo "Set JAVA25_HOME to a JDK 25" >&2; exit 1; }

step() { echo "== $*"; }
maven() { mvn --batch-mode --quiet -Dstyle.color=never -Dmaven.repo.local="$work/m2" "$@"; }
publish() { # FOLDER GOAL...
  git clone --quiet "file://$root" "$work/$1"
  (cd "$work/$1" && maven -Dmaven.test.skip --projects launch-k8s --also-make "${@:2}")
}
classpath() { maven "$@" dependency:build-classpath -DincludeScope=runtime -Dmdep.outputFile="$work/classpath" >&2 && cat "$work/classpath"; }

step "Jars from a file repository"
publish first deploy -Dmaven.install.skip -DaltDeploymentRepository="local::file://$work/repository"
cat >"$work/settings.xml" <<XML
<settings><profiles><profile><id>launch</id><activation><activeByDefault>true</activeByDefault></activation>
<repositories><repository><id>launch</id><url>file://$work/repository</url></repository></repositories>
</profile></profiles></settings>
XML
[[ -n ${LAUNCH_TEST_KUBECONFIG:-} ]] || LAUNCH_TEST_KUBECONFIG=$("${cluster[@]}" up)
export LAUNCH_TEST_KUBECONFIG
cp -r "$work/first/examples/orchestrator" "$work/consumer"
cd "$work/consumer"
maven --global-settings "$work/settings.xml" test

step "Jars from git clone and mvn install, which are the same bytes"
rm -rf "$work/m2/dev/launch" target
publish second install
for module in launch-core launch-k8s; do
  for jar in "" -sources -javadoc; do
    cmp {"$work/repository","$work/m2"}"/dev/launch/$module/$version/$module-$version$jar.jar"
  done
done
maven test

step "No test library or logging backend comes along"
jars=$(classpath)
if grep -iE 'junit|testcontainers|logback|log4j|slf4j-(simple|nop|jdk|reload)' <<<"$jars"; then exit 1; fi

step "A program that only submits and waits gets no jar but those in jars.txt"
cat >"$work/plain.xml" <<XML
<project><modelVersion>4.0.0</modelVersion><groupId>com.example</groupId><artifactId>plain</artifactId><version>1</version>
<dependencies><dependency><groupId>dev.launch</groupId><artifactId>launch-k8s</artifactId><version>$version</version></dependency></dependencies>
</project>
XML
classpath --file "$work/plain.xml" | tr : '\n' | sed -E "s|/[^/]+/[^/]+\$||; s|^$work/m2/||" | sort >"$work/now"
grep -q client-java "$work/now"
if grep -vxFf "$root/examples/orchestrator/jars.txt" "$work/now"; then exit 1; fi

main=com.example.orchestrator.Main
step "Java 17"
java -cp "target/classes:$jars" $main "$LAUNCH_TEST_KUBECONFIG"
step "Java 25"
"$java25/bin/java" -cp "target/classes:$jars" $main "$LAUNCH_TEST_KUBECONFIG" | tee "$work/output"
grep -q 'virtual thread' "$work/output"
maven -Djvm="$java25/bin/java" test
step "The module path"
java --module-path "target/classes:$jars" --add-modules ALL-MODULE-PATH \
  --add-exports okhttp3/okhttp3.internal.tls=io.kubernetes.client.java.api \
  --add-exports okhttp3/okhttp3.internal.http=io.kubernetes.client.java.api \
  --module com.example.orchestrator/$main "$LAUNCH_TEST_KUBECONFIG"
step "Without the jars that the docs say can be excluded"
fewer=$(tr : '\n' <<<"$jars" | grep -vE 'client-java-proto|protobuf-java|jackson|commons-compress|commons-collections4' | paste -sd:)
java -cp "target/classes:$fewer" $main "$LAUNCH_TEST_KUBECONFIG"

step "The oldest supported client"
sed '0,/<dependencies>/s||&<dependency><groupId>io.kubernetes</groupId><artifactId>client-java</artifactId><version>25.0.0</version></dependency>|' pom.xml >oldest.xml
oldest=$(classpath --file oldest.xml)
grep -q client-java-api-25.0.0 <<<"$oldest"
maven --file oldest.xml test

cd spring
[[ -n ${JDBC_URL:-} ]] || echo "Set JDBC_URL to a PostgreSQL, to test Experiments too"
for boot in 4.2.0 3.5.16; do
  step "Spring Boot $boot, with its dependency management"
  sed -i "0,/<version>.*</s||<version>$boot<|" pom.xml
  maven package
  java -jar target/orchestrator-spring-1.0.jar --kubeconfig="$LAUNCH_TEST_KUBECONFIG" | tee "$work/output"
  grep -qF "(v$boot)" "$work/output"
  rm -r target
done
step "All passed"
