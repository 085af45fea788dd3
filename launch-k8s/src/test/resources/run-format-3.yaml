# The labels and annotations that release 0.3.0 added. Never edit them.
apiVersion: batch/v1
kind: Job
metadata:
  name: three-c594e559b12e
  labels:
    launch.dev/owner: default
    launch.dev/id: 8b5b9db0c13db24256c829aa364aa90c
    launch.dev/files: 3d7db37d08f9140fd09f
  annotations:
    launch.dev/format: "1"
    launch.dev/id: three
    launch.dev/spec-hash: ceb3b79fd044b781ae871aaa
    launch.dev/start-timeout-seconds: "1800"
    launch.dev/used-secrets: hub/token
    launch.dev/code: launch-code-64810a4bd5fdbd9dc0411ab2
    launch.dev/files: >-
      {"id":"three","path":"/app/out","claim":"files","subPath":"three-c594e559b12e0f438d01b06e","labels":{},"pod":{},
      "container":{"image":"i","workingDir":"/","resources":{"requests":{},"limits":{}}}}
    launch.dev/stall: 1798613568945 No output for 1 h
    launch.dev/verdict: >-
      {"state":"FAILED","cause":"STALLED","message":"","logTail":"","warnings":[],"interruptions":0,"pods":[],
      "diagnosis":{"kind":"UNRESPONSIVE","pod":"pod-1","line":"silent","location":"/app/a, line 27"},"imposed":true}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: i}]
