# The labels and annotations of a run with the settings of release 0.2.0. Never edit them.
apiVersion: batch/v1
kind: Job
metadata:
  name: two-562f3889f994
  labels:
    launch.dev/owner: default
    launch.dev/id: 3fc4ccfe745870e2c0d99f71f30ff065
  annotations:
    launch.dev/format: "1"
    launch.dev/id: two
    launch.dev/pods: "2"
    launch.dev/spec-hash: 612293c13ecbd2ea14985f97
    launch.dev/start-timeout-seconds: "1800"
    launch.dev/log-settings: >-
      {"stallMillis":3600000,"firstOutputMillis":3600000,"metricPatterns":["(a) (b)"],"errorPatterns":{"Xid":"HARDWARE"}}
    launch.dev/verdict: >-
      {"state":"FAILED","cause":"STALLED","message":"","logTail":"","warnings":[],"interruptions":0,"pods":[],
      "diagnosis":{"kind":"UNRESPONSIVE","pod":"pod-1","node":"node-7","rank":1,"line":"silent"},"imposed":true}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: i}]
