apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    spec:
      containers:
        - name: main
          image: busybox:1.36
          command: [sh, -c, 'for epoch in $(seq $EPOCHS); do echo "${run_id} epoch $epoch"; done']
          env:
            - {name: EPOCHS, value: 3}
