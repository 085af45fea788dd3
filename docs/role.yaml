# All that a runner needs in a namespace. Bind it to your program's service account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: launch
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, watch, patch, delete]
  # patch ends sidecars that outlive their main container; delete stops pods that outlive their run.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  # Optional: without these, states stay right and messages say less.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # Only for a RunSpec's secret values, code and files, and a manifest's other documents. Add the kinds you use.
  # get on secrets also masks the values of those that a run refers to.
  - apiGroups: [""]
    resources: [secrets, configmaps, services]
    verbs: [create, get, delete]
  # Optional: with it, runs of the same code share one copy.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [patch]
  # Only for outputFolder, run.exec, and the stacks of a stalled run. It reaches every pod of the namespace.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # Only for stallTimeout, so that it sees a progress bar. It too reaches every pod of the namespace.
  - apiGroups: [""]
    resources: [pods/attach]
    verbs: [get, create]
  # get is for outputFolder and inputFolder, and the rest for a manifest's claims.
  # list and patch keep those that 0.1.0 made from going with their run.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, get, list, patch]
  # Only for custom kinds. Keep those that you use.
  - apiGroups:
      [kubeflow.org, trainer.kubeflow.org, jobset.x-k8s.io, batch.volcano.sh, ray.io,
       sparkoperator.k8s.io, argoproj.io, workload.codeflare.dev, run.ai]
    resources:
      [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs, trainjobs, jobsets, jobs,
       rayjobs, sparkapplications, workflows, appwrappers, runaijobs]
    verbs: [create, get, list, watch, patch, delete]
  - apiGroups: [bus.volcano.sh]
    resources: [commands]
    verbs: [create]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list, watch, patch]
