# Stands for a training script: it writes its model to ./output, and knows nothing of Launch.
mkdir -p output
for epoch in 1 2 3; do
  echo "epoch $epoch of 3"
  dd if=/dev/urandom of=output/weights.bin bs=1048576 count=12 2>/dev/null
  sleep 1
done
echo '{"epochs": 3}' >output/config.json
