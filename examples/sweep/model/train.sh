# Stands in for training. It reports a loss each second, which falls furthest for Adam with 6 layers
# and a rate of 0.001, and diverges at rates above 0.3.
set -eu
export "$@"
for epoch in $(seq 10); do
  sleep 1
  awk -v epoch="$epoch" 'BEGIN {
    off = log(ENVIRON["lr"] * 1000) / log(10)
    least = 0.2 + 0.2 * off * off + 0.01 * (ENVIRON["layers"] - 6) * (ENVIRON["layers"] - 6) + (ENVIRON["optimizer"] == "sgd") * 0.1
    loss = ENVIRON["lr"] + 0 > 0.3 ? "NaN" : least + 2 * exp(-epoch / 3)
    print "launch-report: {\"step\": " epoch ", \"loss\": " loss "}"
  }'
done
