# The marks of an ended run in format 1, as release 0.1.0 stores them. Never edit them.
apiVersion: batch/v1
kind: Job
metadata:
  name: resnet-50-6c7e56d222c8
  labels:
    launch.dev/owner: default
    launch.dev/id: 9dd2eb544a0703cfa6c256441d266744
  annotations:
    launch.dev/format: "1"
    launch.dev/id: Résnet/50
    launch.dev/spec-hash: 436a85b6cc86331558400505
    launch.dev/submitted-at: "2026-12-25T00:00:00Z"
    launch.dev/start-timeout-seconds: "60"
    launch.dev/secrets: resnet-50-6c7e56d222c8-env
    launch.dev/verdict: >-
      {"state":"FAILED","cause":"OUT_OF_MEMORY","exitCode":137,"message":"boom","logTail":"tail",
      "warnings":["careful"],"interruptions":2,"pods":[],"imposed":true,"graceSeconds":5}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: i}]
