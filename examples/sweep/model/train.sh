# Stands in for training. It reports a loss each second, which falls furthest for Adam with 6 layers
# and a rate of 0.001, and diverges at rates above 0.3.
set -eu
export "$@"
for epoch in $(seq 10); do
  sleep 1
  awk -v epoch="$epoch" -v lr="$lr" -v layers="$layers" -v optimizer="$optimizer" 'BEGIN {
    # The decades between the rate and the best one. The awk of busybox may have no log().
    for (ratio = lr > 0.001 ? lr / 0.001 : 0.001 / lr; ratio > 1; ratio /= 1.0233) off += 0.01
    least = 0.2 + 0.2 * off * off + 0.01 * (layers - 6) * (layers - 6) + (optimizer == "sgd") * 0.1
    loss = lr > 0.3 ? "NaN" : least + 2 / epoch
    print "launch-report: {\"step\": " epoch ", \"loss\": " loss "}"
  }'
done
