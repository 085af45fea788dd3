# Each case is a list of steps. `at` moves the clock to that second, and Tn is the time at second n.
# A step may show a workload's status (job, pytorch, ...), a pod or an event. The start timeout is
# 600 s and the grace period 60 s. Pods whose names differ only in digits replace each other.
# `is` is the verdict, or else the status. `shows` is the published state and the next step.
# A pod may have a `fixedName`, which no other can take, and a Kubeflow replica `type`.
# The other checks are `says`, `hides`, `tail`, `exitCode`, `interruptions`, `pods` and `recorded`.

the start timeout, on both sides:
  - {job: {}, is: STARTING}
  - {at: 600, is: STARTING}
  - {at: 601, is: FAILED START_TIMEOUT, says: No pod was made, shows: STOPPING Nothing}
  - {at: 604, shows: FAILED Nothing}
no start timeout:
  - {job: {}, timeout: 0}
  - {at: 99999, is: STARTING}
time suspended does not count:
  - {job: {}, spec: {suspend: true}, is: SUSPENDED}
  - {at: 5000, job: {}, is: STARTING}
  - {at: 5600, is: STARTING}
  - {at: 5601, is: FAILED START_TIMEOUT}
nothing fires on stale knowledge, or straight after:
  - {job: {}, fresh: false}
  - {at: 900, is: STARTING, fresh: true}
  - {at: 929, is: STARTING}
  - {at: 931, is: FAILED START_TIMEOUT}
a new JVM keeps the clock of a Job that never ran:
  - {at: 590, job: {}, pod: a, made: T500}
  - {at: 601, is: FAILED START_TIMEOUT, says: Pod a is still pending, shows: STOPPING DeletePods}
a new JVM does not time out a retry whose earlier pods are gone:
  - {at: 9000, pod: a2, made: T8990}
  - {job: {failed: 1}}
  - {at: 9590, is: STARTING}
  - {at: 9591, is: FAILED START_TIMEOUT}
a retry has its own timeout, and back-off is not counted:
  - {job: {}, pod: a1, main: {running: {}}, is: RUNNING}
  - {at: 1000, pod: a1, main: {terminated: {exitCode: 1, finishedAt: T1000}}, is: RUNNING}
  - {at: 1006, job: {failed: 1}, is: STARTING}
  - {at: 1900, pod: a2, made: T1900, is: STARTING}
  - {at: 2500, is: STARTING}
  - {at: 2501, is: FAILED START_TIMEOUT}
the grace period, on both sides, through changing reasons:
  - {at: 10, job: {}, pod: a, main: {waiting: {reason: ErrImagePull, message: denied}}, is: STARTING IMAGE_PULL}
  - {at: 30, pod: a, main: {waiting: {reason: ContainerCreating}}, is: STARTING}
  - {at: 69, pod: a, main: {waiting: {reason: ImagePullBackOff, message: later}}, is: STARTING IMAGE_PULL}
  - {at: 70, is: FAILED IMAGE_PULL, says: later}
an image that would run as root never heals:
  - {job: {}, pod: a, main: {waiting: {reason: CreateContainerConfigError, message: container has runAsNonRoot and image will run as root}}, is: FAILED CONFIGURATION}
an unknown waiting reason only waits:
  - {job: {}, pod: a, main: {waiting: {reason: Novel}}}
  - {at: 500, is: STARTING}
a crash loop is not a failure to start:
  - {job: {}, pod: a, main: {waiting: {reason: CrashLoopBackOff}}, last: {terminated: {exitCode: 7}}}
  - {at: 5000, is: STARTING EXIT_CODE, says: exit code 7}
an event is overtaken by what follows it:
  - {job: {}, event: {reason: FailedCreate, message: exceeded quota, lastTimestamp: T1}, about: w, is: STARTING QUOTA}
  - {at: 2, pod: a, made: T2, is: STARTING}
  - {event: {reason: FailedScheduling, message: full}, about: a, is: STARTING UNSCHEDULABLE}
  - {pod: a, made: T2, main: {waiting: {}}, is: STARTING}
  - {event: {reason: FailedMount}, about: a, is: STARTING VOLUME}
  - {pod: a, made: T2, main: {running: {}}, is: RUNNING}
a Job whose other shard waits for room is simply running:
  - {job: {}, pod: a, main: {running: {}}}
  - {pod: b, status: {conditions: [{type: PodScheduled, status: "False", message: full}]}}
  - {at: 9000, is: RUNNING, says: full}
a Job on several nodes must start whole:
  - {job: {}, nodes: "2", pod: a, main: {running: {}}}
  - {pod: b, status: {conditions: [{type: PodScheduled, status: "False"}]}, is: RUNNING UNSCHEDULABLE}
  - {at: 601, is: FAILED UNSCHEDULABLE}
a gang must start whole:
  - {pytorch: {}, pod: a, main: {running: {}}}
  - {pod: b, status: {conditions: [{type: PodScheduled, status: "False"}]}, is: RUNNING UNSCHEDULABLE}
  - {at: 601, is: FAILED UNSCHEDULABLE}
an elastic gang needs only its minimum:
  - {pytorch: {}, spec: {elasticPolicy: {minReplicas: 1}}, pod: a, main: {running: {}}}
  - {pod: b}
  - {at: 9000, is: RUNNING}
Volcano holds a job by making no pods:
  - {volcano: {state: {phase: Pending}}, is: STARTING}
  - {at: 9000, is: QUEUED}
  - {pod: a, made: T9000, is: STARTING}
Ray's pods run before the user's code does:
  - {ray: {jobDeploymentStatus: Initializing}, pod: a, main: {running: {}}, is: STARTING}
  - {ray: {jobDeploymentStatus: Complete}, is: FINISHED, shows: FINISHED Nothing}
counters never decide:
  - {job: {succeeded: 1, failed: 1}, pod: a, main: {terminated: {exitCode: 0}}}
  - {at: 100, is: STARTING}
a failure waits briefly for its explanation:
  - {job: {failed: 1, conditions: [{type: Failed, reason: BackoffLimitExceeded}]}}
  - {at: 2, shows: STOPPING CatchUp}
  - {at: 3, is: FAILED UNKNOWN, says: BackoffLimitExceeded}
no explanation is given up on while the pod watch is down:
  - {fresh: false, job: {succeeded: 1, conditions: [{type: Complete}]}}
  - {at: 100, is: STOPPING, fresh: true}
  - {at: 102, is: STOPPING}
  - {pod: a, deleted: T1, main: {terminated: {exitCode: 0, finishedAt: T2}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T1}]}}
  - {at: 104, is: PREEMPTED EVICTED, exitCode: 0, interruptions: 1}
a disruption that was withdrawn is none:
  - {job: {}, pod: a, main: {running: {}}, status: {conditions: [{type: DisruptionTarget}]}, interruptions: 1}
  - {pod: a, main: {terminated: {exitCode: 1}}, status: {conditions: [{type: DisruptionTarget, status: "False"}]}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: FAILED EXIT_CODE, interruptions: 0}
a drain after the work was done changes nothing:
  - {pod: a, deleted: T50, main: {terminated: {exitCode: 0, finishedAt: T9}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T50}]}}
  - {job: {succeeded: 1, conditions: [{type: Complete}]}, is: FINISHED}
an interrupted shard is not made good by another shard:
  - {pod: a1, main: {running: {}}, status: {conditions: [{type: DisruptionTarget}]}}
  - {pod: a1, main: {terminated: {exitCode: 0, finishedAt: T5}}, gone: true}
  - {pod: a2, made: T6, main: {terminated: {exitCode: 0, finishedAt: T9}}}
  - {job: {succeeded: 2, conditions: [{type: Complete}]}, spec: {completions: 2}}
  - {at: 20, is: PREEMPTED EVICTED}
pods that a success policy ends were not interrupted:
  - {pod: b, deleted: T9, main: {running: {}}}
  - {pod: b, deleted: T9, main: {terminated: {exitCode: 0, finishedAt: T9}}}
  - {pod: a, main: {terminated: {exitCode: 0, finishedAt: T9}}}
  - {job: {conditions: [{type: Complete, reason: SuccessPolicy, lastTransitionTime: T9}]}, spec: {completions: 2}}
  - {at: 20, is: FINISHED}
a master that saves and exits 0 when evicted did not finish:
  - {pod: a, main: {running: {}}, status: {conditions: [{type: DisruptionTarget, reason: PreemptionByScheduler}]}}
  - {pod: a, main: {terminated: {exitCode: 0, finishedAt: T5}}, gone: true}
  - {pod: b, main: {terminated: {exitCode: 0, finishedAt: T9}}}
  - {pytorch: {conditions: [{type: Succeeded}]}}
  - {at: 20, is: PREEMPTED HIGHER_PRIORITY}
a gang that went on without an evicted worker finished:
  - {pod: a, main: {running: {}}, status: {conditions: [{type: DisruptionTarget}]}}
  - {pod: a, main: {terminated: {exitCode: 0, finishedAt: T5}}, gone: true}
  - {at: 900, pod: b, main: {terminated: {exitCode: 0, finishedAt: T900}}}
  - {pytorch: {conditions: [{type: Succeeded}]}, is: FINISHED, interruptions: 1}
node shutdown:
  - {pod: a, main: {terminated: {exitCode: 137}}, status: {reason: Terminated, message: imminent node shutdown}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: PREEMPTED NODE_LOST}
node pressure, whose mark comes after the exit:
  - {pod: a, main: {terminated: {exitCode: 137, finishedAt: T1}}, status: {conditions: [{type: DisruptionTarget, reason: TerminationByKubelet, lastTransitionTime: T5}]}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: PREEMPTED NODE_PRESSURE}
a kubelet's invented exit code is not reported:
  - {pod: a, main: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}, status: {reason: OutOfnvidia.com/gpu}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: PREEMPTED NODE_PRESSURE, exitCode: -1}
a pod's own deadline:
  - {pod: a, main: {terminated: {exitCode: 137}}, status: {reason: DeadlineExceeded}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: FAILED DEADLINE_EXCEEDED}
the last attempt is the one that ended the Job:
  - {pod: a1, main: {terminated: {exitCode: 137, finishedAt: T5}}, status: {conditions: [{type: DisruptionTarget}]}}
  - {job: {failed: 2, conditions: [{type: Failed}]}, is: STOPPING}
  - {pod: a2, made: T15, main: {terminated: {exitCode: 2, finishedAt: T20}}, is: FAILED EXIT_CODE, exitCode: 2, interruptions: 1}
an eviction long after a rank's own failure does not excuse it:
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pod: b, main: {terminated: {exitCode: 137, finishedAt: T13}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T13}]}}
  - {pytorch: {conditions: [{type: Failed}]}}
  - {at: 20, is: FAILED EXIT_CODE, exitCode: 1}
a rank that was deleted first explains its peers' exit:
  - {at: 10, pod: b, deleted: T10, main: {running: {}}}
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pod: b, deleted: T10, main: {terminated: {exitCode: 137}}, gone: true}
  - {pytorch: {conditions: [{type: Failed}]}}
  - {at: 20, is: PREEMPTED DELETED}
a rank that was deleted second does not:
  - {at: 10, pod: a, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pod: b, deleted: T10, main: {running: {}}, gone: true}
  - {pytorch: {conditions: [{type: Failed}]}}
  - {at: 20, is: FAILED EXIT_CODE}
peers fail first, and the silent node shows only later:
  - {at: 10, pod: a, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pod: b, main: {running: {}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T10}]}}
  - {at: 13, shows: STOPPING DeletePods}
  - {pod: b, deleted: T43, main: {running: {}}, shows: STOPPING Nothing}
  - at: 60
    pod: b
    deleted: T43
    main: {running: {}}
    status: {conditions: [{type: ContainersReady}, {type: Ready, status: "False", lastTransitionTime: T60}]}
  - {is: PREEMPTED NODE_LOST, shows: PREEMPTED Nothing}
a pod that never stops holds the verdict only so long:
  - {pod: a, deleted: T30, main: {running: {}}}
  - {job: {conditions: [{type: FailureTarget, reason: DeadlineExceeded}]}}
  - {at: 59, is: STOPPING}
  - {at: 60, is: FAILED DEADLINE_EXCEEDED}
Spark's executors come and go:
  - {pod: executor, main: {terminated: {exitCode: 137, finishedAt: T5}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T5}]}}
  - {at: 900, pod: driver, main: {terminated: {exitCode: 1, finishedAt: T900}}}
  - {spark: {applicationState: {state: FAILED}}}
  - {at: 910, is: FAILED EXIT_CODE}
a crash long ago does not explain a deletion:
  - {at: 900, pod: a, main: {running: {startedAt: T20}}, last: {terminated: {exitCode: 7}}}
  - {pod: a, deleted: T900, main: {running: {startedAt: T20}}, last: {terminated: {exitCode: 7}}, gone: true}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: PREEMPTED DELETED}
a sidecar's failure does not undo the work:
  - {pod: a, main: {terminated: {exitCode: 0}}, sidecar: {terminated: {exitCode: 1}}, status: {phase: Failed}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: FINISHED}
a sidecar is stopped when the main container has failed:
  - {job: {}, pod: a, main: {terminated: {exitCode: 1, finishedAt: T0}}, sidecar: {running: {}}, shows: RUNNING StopSidecars}
a run that vanished is never guessed at:
  - {job: {}, pod: a, main: {terminated: {exitCode: 0}}}
  - {vanished: true, is: LOST UNKNOWN}
an Event alone never ends a gang that is whole:
  - {pytorch: {}, pod: a, main: {running: {}}}
  - {event: {reason: FailedCreate, message: exceeded quota, lastTimestamp: T0}, about: w, is: RUNNING QUOTA}
  - {pod: b, main: {running: {}}}
  - {at: 9000, is: RUNNING}
a peer that a fresh list lacks is not blamed:
  - {pod: b, main: {running: {}}}
  - {at: 50, pod: b, main: {running: {}}, gone: true}
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T11}]}}
  - {at: 60, is: FAILED EXIT_CODE}
a pod made just after a failure did not replace it:
  - {at: 12, pod: a1, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pod: a2, made: T11, deleted: T12, gone: true}
  - {job: {failed: 2, conditions: [{type: Failed, lastTransitionTime: T12}]}, is: FAILED EXIT_CODE}
a retry that someone deleted is what ended the Job:
  - {at: 21, pod: a1, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pod: a2, made: T20, deleted: T21, gone: true}
  - {job: {failed: 2, conditions: [{type: Failed, lastTransitionTime: T21}]}, is: PREEMPTED DELETED, interruptions: 1}
a Job does not wait for ever for a pod on a dead node:
  - {job: {}, spec: {podReplacementPolicy: Failed}}
  - {pod: a, deleted: T330, main: {running: {}}, status: {conditions: [{type: DisruptionTarget, reason: DeletionByTaintManager}]}}
  - {at: 359, is: STARTING}
  - {at: 360, is: PREEMPTED NODE_LOST}
a Job that replaces such a pod goes on:
  - {job: {}, pod: a, deleted: T330, main: {running: {}}, status: {conditions: [{type: DisruptionTarget, reason: DeletionByTaintManager}]}}
  - {at: 500, is: STARTING}
a restart that cannot start has the grace period:
  - {at: 10, job: {}, pod: a, main: {waiting: {reason: ImagePullBackOff}}, last: {terminated: {exitCode: 1}}}
  - {at: 70, is: FAILED IMAGE_PULL}
output that may hold a secret stays out of a waiting status:
  - {job: {}, secrets: s, pod: a, main: {waiting: {}}, last: {terminated: {exitCode: 1, message: hunter2}}, is: STARTING EXIT_CODE, hides: hunter2}
a plain success is not recorded:
  - {pod: a, main: {terminated: {exitCode: 0}}}
  - {job: {conditions: [{type: Complete}]}, is: FINISHED, recorded: not, pods: [a@node]}
a success with no pod to show for it is recorded after a check:
  - {job: {conditions: [{type: Complete}]}}
  - {at: 3, is: FINISHED, recorded: read after a check}
a message names the container, the limit and the last words:
  - {pod: a, main: {terminated: {exitCode: 137, reason: OOMKilled, message: "one\ntwo\n"}}}
  - job: {failed: 1, conditions: [{type: Failed}]}
    is: FAILED OUT_OF_MEMORY
    says: "Container main of pod a ran out of memory (limit 1Gi), exit code 137 (SIGKILL): one\ntwo"
    recorded: read
a killed pod that is first seen at the end of its deletion:
  - {pod: a, deleted: T9, main: {terminated: {exitCode: 143, finishedAt: T8}}, gone: true}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T9}]}, is: PREEMPTED DELETED, pods: [a@node]}
a failed pod that is first seen while it is tidied away:
  - {pod: a, deleted: T80, grace: 30, main: {terminated: {exitCode: 1, finishedAt: T8}}}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T60}]}, is: FAILED EXIT_CODE}
a pod that is first seen having exited 0 within its grace period:
  - {pod: a, deleted: T35, grace: 30, main: {terminated: {exitCode: 0, finishedAt: T8}}}
  - {job: {succeeded: 1, conditions: [{type: Complete}]}}
  - {at: 3, is: PREEMPTED DELETED}
with no named main container, the first to fail is blamed:
  - {pod: a, unnamed: true, main: {terminated: {exitCode: 1, finishedAt: T9}}, sidecar: {terminated: {exitCode: 2, finishedAt: T5}}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, exitCode: 2}
a named main container is blamed though its sidecar failed first:
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T9}}, sidecar: {terminated: {exitCode: 2, finishedAt: T5}}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, exitCode: 1}
a pod that a node refuses for what it asks:
  - {pod: a, status: {phase: Failed, reason: SysctlForbidden}}
  - {job: {failed: 1, conditions: [{type: Failed}]}, is: FAILED CONFIGURATION, says: SysctlForbidden}
a success stops the sidecars, and waits for the other shards first:
  - {job: {}, pod: b, main: {running: {}}}
  - {pod: a, main: {terminated: {exitCode: 0}}, sidecar: {running: {}}, is: RUNNING, pods: [a@node runs, b@node runs]}
  - {pod: b, main: {terminated: {exitCode: 0}}, is: FINISHED, recorded: imposed, shows: STOPPING StopSidecars}
a cancellation shortens a grace period, and ends only on a good view:
  - {job: {}, pod: a, deleted: T30, grace: 30, main: {running: {}}}
  - {cancel: 30, shows: STOPPING Nothing}
  - {pod: a, deleted: T60, grace: 60, main: {running: {}}, shows: STOPPING DeletePods}
  - {fresh: false, job: {conditions: [{type: Failed}]}}
  - {pod: a, main: {running: {}}, gone: true, shows: STOPPING Nothing}
  - {at: 5, fresh: true}
  - {at: 6, shows: STOPPED Nothing}
an eviction within the clocks' tolerance explains a peer's exit:
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {pod: b, main: {terminated: {exitCode: 137, finishedAt: T40}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T12}]}}
  - {pytorch: {conditions: [{type: Failed}]}}
  - {at: 20, is: PREEMPTED EVICTED}
pods that the end deleted explain nothing:
  - {at: 12, pod: a, deleted: T12, main: {running: {}}, gone: true}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T10}]}}
  - {at: 20, is: FAILED UNKNOWN}
the worst hold is shown, with its image:
  - {job: {}, pod: a, status: {conditions: [{type: PodScheduled, status: "False", message: unbound PersistentVolumeClaims}]}, is: STARTING VOLUME, pods: [a]}
  - {pod: b, main: {waiting: {reason: ErrImagePull}}, is: STARTING IMAGE_PULL, says: (image trainer)}
  - {at: 60, is: FAILED IMAGE_PULL, says: grace period of 60 s, recorded: imposed after a check}
each run of a container has its own grace period:
  - {at: 10, job: {}, pod: a, main: {waiting: {reason: ErrImagePull}}}
  - {pod: a, main: {running: {}}}
  - {at: 500, pod: a, main: {waiting: {reason: ErrImagePull}}, last: {terminated: {exitCode: 1}}, is: STARTING IMAGE_PULL}
a run that Kueue suspends stays running until its Workload says why:
  - {job: {}, kueue: {conditions: [{type: Admitted}]}, pod: a, main: {running: {}}}
  - {job: {}, spec: {suspend: true}, is: RUNNING}
  - {kueue: {conditions: [{type: Evicted, reason: Preempted}], schedulingStats: {evictions: [{count: 2}]}}, is: QUEUED HIGHER_PRIORITY, interruptions: 2}
  - {kueue: {conditions: [{type: QuotaReserved, status: "False", message: no quota}]}, is: QUEUED QUOTA}
  - {kueue: {}, inactive: true, is: SUSPENDED}
a node that restarted took the container with it:
  - {job: {}, pod: a, main: {running: {}}}
  - {at: 90, pod: a, main: {terminated: {exitCode: 255, reason: Unknown, finishedAt: T90}}}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T90}]}, is: PREEMPTED NODE_LOST, says: may have restarted, exitCode: -1, interruptions: 1}
so did one whose kubelet cannot find it:
  - {job: {}, pod: a, main: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T0}]}, is: PREEMPTED NODE_LOST, exitCode: -1}
a program's own 255 is a failure:
  - {job: {}, pod: a, main: {terminated: {exitCode: 255, reason: Error}}}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T0}]}, is: FAILED EXIT_CODE, exitCode: 255}
a real failure outranks a container that was lost beside it:
  - {job: {}, pod: a, unnamed: true, main: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}, sidecar: {terminated: {exitCode: 2, finishedAt: T1}}}
  - {at: 2, job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T2}]}, is: FAILED EXIT_CODE, exitCode: 2}
a refused pod's invented exit does not hide the refusal:
  - {job: {}, pod: a, status: {reason: SysctlForbidden}, main: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T0}]}, is: FAILED CONFIGURATION, says: SysctlForbidden}
a gang does not wait for ever for a pod on a dead node:
  - {pytorch: {}, pod: m, fixedName: true, main: {running: {}}}
  - {at: 50, pod: m, fixedName: true, main: {running: {}}, status: &silent {conditions: [{type: ContainersReady}, {type: Ready, status: 'False', lastTransitionTime: T50}]}, is: RUNNING, says: which cannot be reached}
  - {at: 350, pod: m, fixedName: true, main: {running: {}}, status: *silent, deleted: T380, grace: 30}
  - {at: 409, is: RUNNING}
  - {at: 410, is: PREEMPTED NODE_LOST, recorded: imposed after a check}
an elastic gang goes on without it:
  - {pytorch: {}, spec: {elasticPolicy: {minReplicas: 1}}, pod: m, fixedName: true, main: {running: {}}}
  - {at: 350, pod: w, fixedName: true, main: {running: {}}, status: *silent, deleted: T380, grace: 30}
  - {at: 5000, is: RUNNING}
and so does a gang that can make a pod of another name:
  - {pytorch: {}, pod: m1, main: {running: {}}, status: *silent, deleted: T30, grace: 30}
  - {at: 5000, is: STARTING}
a new pod does not undo the preemption that took its peers down:
  - {pytorch: {}, pod: m, main: {running: {startedAt: T1}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: &preempted {conditions: [{type: DisruptionTarget, reason: PreemptionByScheduler, lastTransitionTime: T5000}]}, deleted: T5001, grace: 1, gone: true}
  - {at: 5002, pod: w2, made: T5002, main: {running: {startedAt: T5003}}}
  - {at: 6800, pod: m, main: {terminated: {exitCode: 1, startedAt: T1, finishedAt: T6800}}}
  - {pytorch: &failed-at-6800 {conditions: [{type: Failed, lastTransitionTime: T6800}]}}
  - {at: 6801, pod: w2, made: T5002, main: {running: {}}, deleted: T6802, grace: 1, gone: true}
  - {at: 6810, is: PREEMPTED HIGHER_PRIORITY}
but a gang that regrouped answers for its later failures:
  - {pytorch: {}, pod: m, main: {running: {startedAt: T1}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5001, grace: 1, gone: true}
  - {at: 5002, pod: w2, made: T5002, main: {running: {startedAt: T5003}}}
  - {at: 6800, pod: m, main: {terminated: {exitCode: 1, startedAt: T5010, finishedAt: T6800}}}
  - {pytorch: *failed-at-6800}
  - {at: 6801, pod: w2, made: T5002, main: {running: {}}, deleted: T6802, grace: 1, gone: true}
  - {at: 6810, is: FAILED EXIT_CODE, interruptions: 1}
ranks that restart in vain while the new pod waits for room were preempted:
  - {pytorch: {}, pod: m, main: {running: {startedAt: T1}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5001, grace: 1, gone: true}
  - {at: 5002, pod: w2, made: T5002}
  - {at: 5500, pod: m, main: {terminated: {exitCode: 1, startedAt: T5010, finishedAt: T5500}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T5500}]}}
  - {at: 5501, pod: w2, made: T5002, deleted: T5502, grace: 1, gone: true}
  - {at: 5510, is: PREEMPTED HIGHER_PRIORITY}
running out of memory is not excused by a peer that was replaced:
  - {pytorch: {}, pod: m, main: {running: {startedAt: T1}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5001, grace: 1, gone: true}
  - {at: 5002, pod: w2, made: T5002, main: {running: {startedAt: T5003}}}
  - {at: 6800, pod: m, main: {terminated: {exitCode: 137, reason: OOMKilled, startedAt: T1, finishedAt: T6800}}}
  - {pytorch: *failed-at-6800}
  - {at: 6801, pod: w2, made: T5002, main: {running: {}}, deleted: T6802, grace: 1, gone: true}
  - {at: 6810, is: FAILED OUT_OF_MEMORY}
ranks that save and exit 0 did not finish, though the preempted one was replaced:
  - {pytorch: {}, pod: m, main: {running: {}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5030, grace: 30}
  - {at: 5005, pod: w1, main: {terminated: {exitCode: 0, finishedAt: T5005}}, status: *preempted, deleted: T5030, grace: 30, gone: true}
  - {at: 5006, pod: w2, made: T5006}
  - {at: 5008, pod: m, main: {terminated: {exitCode: 0, finishedAt: T5008}}}
  - {pytorch: {conditions: [{type: Succeeded, lastTransitionTime: T5008}]}}
  - {at: 5009, pod: w2, made: T5006, deleted: T5010, grace: 1, gone: true}
  - {at: 5020, is: PREEMPTED HIGHER_PRIORITY}
they did if its replacement did its work:
  - {pytorch: {}, pod: m, main: {running: {}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5030, grace: 30}
  - {at: 5005, pod: w1, main: {terminated: {exitCode: 0, finishedAt: T5005}}, status: *preempted, deleted: T5030, grace: 30, gone: true}
  - {at: 5020, pod: w2, made: T5006, main: {terminated: {exitCode: 0, finishedAt: T5020}}}
  - {pod: m, main: {terminated: {exitCode: 0, finishedAt: T5020}}}
  - {pytorch: {conditions: [{type: Succeeded, lastTransitionTime: T5020}]}, is: FINISHED, interruptions: 1}
an index that succeeded twice counts once:
  - {job: {}, spec: &indexed {completions: 2, completionMode: Indexed}, pod: a1, main: {terminated: {exitCode: 0, finishedAt: T1}}, sidecar: {running: {}}}
  - {at: 5, pod: a1, main: {terminated: {exitCode: 0, finishedAt: T1}}, sidecar: {running: {}}, deleted: T6, grace: 1, gone: true}
  - {at: 20, pod: b1, made: T10, main: {terminated: {exitCode: 1, finishedAt: T20}}, sidecar: {running: {}}}
  - {pod: a2, made: T10, main: {terminated: {exitCode: 0, finishedAt: T20}}, sidecar: {running: {}}, recorded: not}
a rank that has succeeded is not lost with a second pod that its controller makes and deletes:
  - {job: {}, nodes: "2", spec: &two-ranks {completions: 2, completionMode: Indexed, backoffLimit: 0}, pod: b, main: {running: {}}}
  - {at: 10, pod: a1, main: {terminated: {exitCode: 0, finishedAt: T10}}}
  - {at: 15, pod: a2, made: T15, main: {running: {}}, is: RUNNING}
  - {at: 17, pod: a2, made: T15, main: {terminated: {exitCode: 0, finishedAt: T17}}, deleted: T46, grace: 30, gone: true}
  - {at: 900, is: RUNNING}
  - {pod: b, main: {terminated: {exitCode: 0, finishedAt: T900}}}
  - {job: {succeeded: 2, conditions: [{type: Complete}]}, nodes: "2", spec: *two-ranks, is: FINISHED}
nor does such a pod have to start:
  - {job: {}, nodes: "2", spec: *two-ranks, pod: b, main: {running: {}}}
  - {at: 10, pod: a1, main: {terminated: {exitCode: 0, finishedAt: T10}}}
  - {at: 15, pod: a2, made: T15, status: {conditions: [{type: PodScheduled, status: "False"}]}}
  - {at: 900, is: RUNNING}
a rank that got two pods at once goes on in the one that its controller keeps:
  - {job: {}, nodes: "2", spec: *two-ranks, pod: b, main: {running: {}}}
  - {pod: a1, main: {running: {}}}
  - {at: 1, pod: a2, made: T1, main: {running: {}}}
  - {at: 4, pod: a2, made: T1, main: {terminated: {exitCode: 0, finishedAt: T4}}, deleted: T33, grace: 30, gone: true}
  - {at: 900, is: RUNNING}
and answers for its own failure later:
  - {job: {}, nodes: "2", spec: *two-ranks, pod: b, main: {running: {}}}
  - {pod: a1, main: {running: {}}}
  - {at: 4, pod: a2, made: T1, main: {terminated: {exitCode: 143, finishedAt: T4}}, deleted: T33, grace: 30, gone: true}
  - {at: 10, pod: a1, main: {terminated: {exitCode: 3, finishedAt: T10}}}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T10}]}, nodes: "2", spec: *two-ranks}
  - {at: 11, pod: b, main: {terminated: {exitCode: 143, finishedAt: T11}}, deleted: T41, grace: 30, gone: true}
  - {at: 30, is: FAILED EXIT_CODE, exitCode: 3}
but it is lost with the last of them:
  - {job: {}, nodes: "2", spec: *two-ranks, pod: b, main: {running: {}}}
  - {pod: a1, main: {running: {}}}
  - {at: 4, pod: a2, made: T1, main: {terminated: {exitCode: 0, finishedAt: T4}}, deleted: T33, grace: 30, gone: true}
  - {at: 100, pod: a1, main: {terminated: {exitCode: 0, finishedAt: T100}}, deleted: T129, grace: 30, gone: true}
  - {at: 900, is: PREEMPTED DELETED}
an interrupted index that was run again is done, though another's pod is missing:
  - {job: {}, spec: *indexed, pod: b1, main: {running: {}}, deleted: T30, grace: 30}
  - {at: 1, pod: b1, main: {terminated: {exitCode: 0, finishedAt: T1}}, deleted: T30, grace: 30, gone: true}
  - {at: 60, pod: b2, made: T50, main: {terminated: {exitCode: 0, finishedAt: T60}}}
  - {job: {succeeded: 2, conditions: [{type: Complete}]}, spec: *indexed}
  - {at: 70, is: FINISHED}
so is the work of a pod that a suspension stopped:
  - {job: {}, spec: {completions: 2}, pod: b1, main: {running: {}}, deleted: T30, grace: 30}
  - {at: 1, pod: b1, main: {terminated: {exitCode: 0, finishedAt: T1}}, deleted: T30, grace: 30, gone: true}
  - {at: 60, pod: b2, made: T50, main: {terminated: {exitCode: 0, finishedAt: T60}}}
  - {job: {startTime: T50, succeeded: 2, conditions: [{type: Complete}]}, spec: {completions: 2}}
  - {at: 70, is: FINISHED}
a leader's success ends its gang, though its sidecar and its workers go on:
  - {pytorch: {}, pod: w, type: worker, main: {running: {}}}
  - {at: 9, pod: m, type: master, main: {terminated: {exitCode: 0, finishedAt: T9}}, sidecar: {running: {}}, is: FINISHED, shows: STOPPING StopSidecars}
a worker's does not:
  - {pytorch: {}, pod: m, type: master, main: {running: {}}}
  - {at: 9, pod: w, type: worker, main: {terminated: {exitCode: 0, finishedAt: T9}}, sidecar: {running: {}}, is: RUNNING}
nor does a leader's that follows a worker's failure:
  - {at: 5, pytorch: {}, pod: w, type: worker, main: {terminated: {exitCode: 1, finishedAt: T5}}}
  - {at: 9, pod: m, type: master, main: {terminated: {exitCode: 0, finishedAt: T9}}, sidecar: {running: {}}, recorded: not}
parameter servers are not waited for:
  - {pytorch: {}, pod: p, type: ps, main: {running: {}}}
  - {at: 9, pod: w, type: worker, main: {terminated: {exitCode: 0, finishedAt: T9}}, sidecar: {running: {}}, is: FINISHED}
with no named main container, a pod runs while any container does, and says so:
  - {job: {}, pod: a, unnamed: true, main: {terminated: {exitCode: 1, finishedAt: T0}}, sidecar: {running: {}}}
  - {at: 5000, is: RUNNING, says: set mainContainer}
a worker that an elastic gang gave up long ago explains nothing:
  - {pytorch: {}, spec: &elastic {elasticPolicy: {minReplicas: 1}}, pod: m, main: {running: {}}}
  - {at: 10, pod: w, main: {running: {}}, deleted: T11, grace: 1, gone: true}
  - {at: 3611, pod: m, main: {terminated: {exitCode: 1, finishedAt: T3611}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T3611}]}, spec: *elastic}
  - {at: 3620, is: FAILED EXIT_CODE}
but any other gang was doomed by it:
  - {pytorch: {}, pod: m, main: {running: {}}}
  - {at: 10, pod: w, main: {running: {}}, deleted: T11, grace: 1, gone: true}
  - {at: 9000, pod: m, main: {terminated: {exitCode: 1, finishedAt: T9000}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T9000}]}}
  - {at: 9010, is: PREEMPTED DELETED}
a node lost long after one index failed does not hide that failure:
  - {job: {}, spec: *indexed, pod: a, main: {terminated: {exitCode: 1, finishedAt: T1}}}
  - {at: 902, pod: b, main: {terminated: {exitCode: 255, reason: Unknown, finishedAt: T902}}}
  - {job: {failed: 2, conditions: [{type: Failed, lastTransitionTime: T902}]}, spec: *indexed, is: FAILED EXIT_CODE}
a Job that fails because it is being deleted was stopped:
  - {job: {}, pod: a, main: {running: {}}}
  - {at: 5, job: {}, deleting: T5, is: STOPPING}
  - {pod: a, main: {running: {}}, deleted: T6, grace: 1}
  - {job: {failed: 1, conditions: [{type: FailureTarget, lastTransitionTime: T5}]}, deleting: T5}
  - {at: 6, pod: a, main: {terminated: {exitCode: 137, finishedAt: T6}}, deleted: T6, grace: 1, gone: true}
  - {at: 20, is: STOPPED DELETED}
one that is deleted because it has failed was not:
  - {job: {}, pod: a, main: {terminated: {exitCode: 3}}}
  - {job: {failed: 1, conditions: [{type: Failed, lastTransitionTime: T0}]}, deleting: T0, is: FAILED EXIT_CODE}
a user's table may say that its run was preempted:
  - {own: {phase: Reclaimed, message: spot price}}
  - {at: 3, is: PREEMPTED EVICTED, says: spot price}
a workload that its operator refuses:
  - {ray: {jobDeploymentStatus: ValidationFailed, reason: ValidationFailed}}
  - {at: 3, is: FAILED CONFIGURATION}
a kubelet's reason says more than its mark:
  - {pod: a, main: {terminated: {exitCode: 137}}, status: {reason: Preempting, conditions: [{type: DisruptionTarget, reason: TerminationByKubelet}]}}
  - {job: &failed {failed: 1, conditions: [{type: Failed, lastTransitionTime: T0}]}, is: PREEMPTED HIGHER_PRIORITY, says: ended by node node}
but less than anyone else's:
  - {pod: a, main: {terminated: {exitCode: 137}}, status: {reason: Terminated, conditions: [{type: DisruptionTarget, reason: EvictionByEvictionAPI}]}}
  - {job: *failed, is: PREEMPTED EVICTED}
a pod that broke its own storage limit failed, though it is marked as disrupted:
  - {pod: a, main: {terminated: {exitCode: 137, message: last line}}, status: {reason: Evicted, message: Usage of EmptyDir volume exceeds the limit, conditions: [{type: DisruptionTarget, reason: TerminationByKubelet}]}}
  - {job: {failed: 1, conditions: [{type: Failed, message: Pod a has condition DisruptionTarget}]}, is: FAILED OUT_OF_DISK, tail: last line}
an interruption has no log tail:
  - {pod: a, main: {terminated: {exitCode: 137, message: last line}}, status: {conditions: [{type: DisruptionTarget}]}}
  - {job: *failed, is: PREEMPTED EVICTED, tail: ''}
a mark that comes after the exit dates from the exit:
  - {at: 10, pod: b, main: {terminated: {exitCode: 137, finishedAt: T10}}, status: {conditions: [{type: DisruptionTarget, reason: TerminationByKubelet, lastTransitionTime: T20}]}}
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T11}}}
  - {at: 20, pytorch: &failed-at-20 {conditions: [{type: Failed, lastTransitionTime: T20}]}}
  - {at: 23, is: PREEMPTED NODE_PRESSURE}
an exit in the second of the eviction is the eviction's:
  - {at: 5, pod: a, main: {terminated: {exitCode: 1, finishedAt: T5}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T5}]}}
  - {job: *failed, is: PREEMPTED EVICTED}
one in the second before is not:
  - {at: 5, pod: a, main: {terminated: {exitCode: 1, finishedAt: T4}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T5}]}}
  - {job: *failed, is: FAILED EXIT_CODE}
a pod that is being deleted is blamed before it has gone:
  - {pod: a, main: {running: {}}, deleted: T30, grace: 30}
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T0}}, deleted: T30, grace: 30}
  - {job: *failed, is: PREEMPTED DELETED}
a crash explains a deletion within 15 s of its restart, though the last state no longer shows it:
  - {at: 85, job: {}, pod: a, main: {running: {startedAt: T85}}, last: {terminated: {exitCode: 7}}}
  - {at: 100, pod: a, main: {running: {startedAt: T85}}, last: {}, deleted: T101, grace: 1}
  - {pod: a, main: {terminated: {exitCode: 137}}, last: {}, deleted: T101, grace: 1, gone: true}
  - {job: &failed-at-100 {failed: 1, conditions: [{type: Failed, lastTransitionTime: T100}]}, is: FAILED EXIT_CODE, exitCode: 7}
and no later:
  - {at: 84, job: {}, pod: a, main: {running: {startedAt: T84}}, last: {terminated: {exitCode: 7}}}
  - {at: 100, pod: a, main: {running: {startedAt: T84}}, last: {}, deleted: T101, grace: 1, gone: true}
  - {job: *failed-at-100, is: PREEMPTED DELETED}
a crash that first shows with the deletion explains it too:
  - {job: {}, pod: a, main: {running: {}}, last: {}}
  - {at: 100, pod: a, main: {waiting: {}}, last: {terminated: {exitCode: 7}}, deleted: T101, grace: 1, gone: true}
  - {job: *failed-at-100, is: FAILED EXIT_CODE, exitCode: 7}
an exit that the kubelet invents for a deleted pod is no crash:
  - {job: {}, pod: a, main: {running: {}}, last: {}}
  - {at: 100, pod: a, main: {waiting: {}}, last: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}, deleted: T101, grace: 1, gone: true}
  - {job: *failed-at-100, is: PREEMPTED DELETED}
a named main container is blamed wherever it stands:
  - {pod: a, sidecarFirst: true, sidecar: {terminated: {exitCode: 9, finishedAt: T0}}, main: {terminated: {exitCode: 3, finishedAt: T1}}}
  - {job: *failed, is: FAILED EXIT_CODE, exitCode: 3}
a waiting status keeps the exit code that it hides the output of:
  - {job: {}, secrets: s, pod: a, main: {waiting: {}}, last: {terminated: {exitCode: 7, message: hunter2}}, is: STARTING EXIT_CODE, says: exit code 7, hides: hunter2}
a message has room for only the last lines:
  - {pod: a, main: {terminated: {exitCode: 1, message: "first LONG_LINE\nsecond LONG_LINE\nthird"}}}
  - {job: *failed, is: FAILED EXIT_CODE, says: 'code 1: second', hides: first}
but always for the last, however long:
  - {pod: a, main: {terminated: {exitCode: 1, message: "first\nlast LONG_LINE LONG_LINE"}}}
  - {job: *failed, is: FAILED EXIT_CODE, says: 'code 1: last', hides: first}
a container that will not be restarted holds nothing up:
  - {job: {}, pod: a, main: {waiting: {}}, sidecar: {terminated: {exitCode: 1}}, is: STARTING}
a failure that was replaced long before the end still explains it, if nothing else does:
  - {at: 1, pod: a1, main: {terminated: {exitCode: 4, finishedAt: T1}}}
  - {at: 50, pod: a2, made: T50, main: {terminated: {exitCode: 0, finishedAt: T50}}}
  - {job: *failed-at-100, is: FAILED EXIT_CODE, exitCode: 4}
a shard that was deleted first explains another's exit:
  - {at: 10, pod: b, deleted: T10, main: {running: {}}, gone: true}
  - {at: 20, pod: a, main: {terminated: {exitCode: 1, finishedAt: T20}}}
  - {job: *failed-at-100, is: PREEMPTED DELETED}
an executor that was deleted first does not:
  - {at: 10, pod: b, deleted: T10, main: {running: {}}, gone: true}
  - {at: 20, pod: a, main: {terminated: {exitCode: 1, finishedAt: T20}}}
  - {spark: {applicationState: {state: FAILED}}}
  - {at: 23, is: FAILED EXIT_CODE}
an elastic gang's lost worker explains a failure for an hour:
  - {pytorch: {}, spec: *elastic, pod: m, main: {running: {}}}
  - {at: 10, pod: w, main: {running: {}}, deleted: T11, grace: 1, gone: true}
  - {at: 3610, pod: m, main: {terminated: {exitCode: 1, finishedAt: T3610}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T3610}]}, spec: *elastic}
  - {at: 3620, is: PREEMPTED DELETED}
restarted ranks that crash within 2 minutes of a preemption are still its victims:
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5001, grace: 1, gone: true}
  - {at: 5120, pod: w2, made: T5002, main: {terminated: {exitCode: 0, startedAt: T5003, finishedAt: T5120}}}
  - {pod: m, main: {terminated: {exitCode: 1, startedAt: T5010, finishedAt: T5120}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T5120}]}}
  - {at: 5130, is: PREEMPTED HIGHER_PRIORITY}
and no longer:
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5001, grace: 1, gone: true}
  - {at: 5121, pod: w2, made: T5002, main: {terminated: {exitCode: 0, startedAt: T5003, finishedAt: T5121}}}
  - {pod: m, main: {terminated: {exitCode: 1, startedAt: T5010, finishedAt: T5121}}}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T5121}]}}
  - {at: 5130, is: FAILED EXIT_CODE}
a replaced pod's eviction within the clocks' tolerance explains a peer's exit:
  - {at: 4998, pod: m, main: {terminated: {exitCode: 1, finishedAt: T4998}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5001, grace: 1, gone: true}
  - {at: 5002, pod: w2, made: T5002, deleted: T5004, grace: 1, gone: true}
  - {pytorch: {conditions: [{type: Failed, lastTransitionTime: T5002}]}}
  - {at: 5010, is: PREEMPTED HIGHER_PRIORITY}
a pod that succeeds after its disruption was withdrawn did its work:
  - {job: {}, pod: a, main: {running: {}}, status: {conditions: [{type: DisruptionTarget}]}}
  - {pod: a, main: {running: {}}}
  - {at: 9, pod: a, main: {terminated: {exitCode: 0, finishedAt: T9}}}
  - {pod: a, main: {terminated: {exitCode: 0, finishedAt: T9}}, gone: true}
  - {job: {succeeded: 1, conditions: [{type: Complete}]}, is: FINISHED, interruptions: 0}
another container's start gives a pull a new grace period:
  - {job: {}, pod: a, main: {waiting: {reason: ErrImagePull}}, sidecar: {waiting: {}}}
  - {at: 30, pod: a, main: {waiting: {reason: ErrImagePull}}, sidecar: {running: {}}}
  - {at: 89, is: STARTING IMAGE_PULL}
  - {at: 90, is: FAILED IMAGE_PULL}
a failed Job's controller is left to stop its pods:
  - {job: {}, pod: a, main: {running: {}}}
  - {job: *failed, shows: RUNNING Nothing}
  - {pod: a, main: {running: {}}, deleted: T30, grace: 30, shows: STOPPING Nothing}
  - {at: 5, pod: b, main: {running: {}}, shows: STOPPING Nothing}
a Job's controller gets 3 s to see a stop:
  - {job: {}}
  - {cancel: 1}
  - {at: 2, shows: STOPPING Nothing}
  - {at: 3, shows: STOPPED Nothing}
after an outage, a stopping pod's node gets time to report:
  - {job: {}, pod: a, main: {running: {}}, deleted: T1, grace: 1}
  - {cancel: 1, fresh: false}
  - {at: 100, fresh: true}
  - {at: 129, shows: STOPPING Nothing}
  - {at: 131, shows: STOPPED Nothing}
a stopping pod is waited for until its kubelet has been silent for 30 s:
  - {job: {}, pod: a, main: {waiting: {reason: ContainerCreating}}, deleted: T1, grace: 1}
  - {cancel: 1}
  - {at: 25, kubeletAnswers: true}
  - {at: 54, shows: STOPPING Nothing}
  - {at: 55, shows: STOPPED Nothing}
but for no more than 2 minutes:
  - {job: {}, pod: a, main: {running: {}}, deleted: T1, grace: 1}
  - {cancel: 1}
  - {at: 25, kubeletAnswers: true}
  - {at: 50, kubeletAnswers: true}
  - {at: 75, kubeletAnswers: true}
  - {at: 100, kubeletAnswers: true}
  - {at: 120, shows: STOPPING Nothing}
  - {at: 121, shows: STOPPED Nothing}
a runner that comes late has 15 s to ask the kubelet:
  - {at: 50, job: {}, pod: a, main: {running: {}}, deleted: T1, grace: 1}
  - {cancel: 1}
  - {at: 64, shows: STOPPING Nothing}
  - {at: 65, shows: STOPPED Nothing}
a run that could not start does not wait for a slow node again:
  - {job: {}, pod: a, main: {waiting: {reason: ContainerCreating}}}
  - {at: 601, is: FAILED START_TIMEOUT}
  - {pod: a, main: {waiting: {reason: ContainerCreating}}, deleted: T631, grace: 30}
  - {at: 660, kubeletAnswers: true, shows: STOPPING Nothing}
  - {at: 661, shows: FAILED Nothing}
every index with its own success is a plain one:
  - {pod: a, main: {terminated: {exitCode: 0}}}
  - {pod: b, main: {terminated: {exitCode: 0}}}
  - {job: {succeeded: 2, conditions: [{type: Complete}]}, spec: *indexed, shows: FINISHED Nothing, recorded: not}
a worker that the gang's success deleted was not interrupted, though no pod shows that success:
  - {at: 20, pod: w, main: {running: {}}, deleted: T21, grace: 1}
  - {pod: w, main: {terminated: {exitCode: 0, finishedAt: T20}}, deleted: T21, grace: 1, gone: true}
  - {pytorch: &succeeded-at-20 {conditions: [{type: Succeeded, lastTransitionTime: T20}]}}
  - {at: 30, is: FINISHED}
an only rank that exits 0 because it is deleted was:
  - {at: 19, pod: m, main: {running: {}}, deleted: T20, grace: 1}
  - {at: 20, pod: m, main: {terminated: {exitCode: 0, finishedAt: T20}}, deleted: T20, grace: 1, gone: true}
  - {pytorch: *succeeded-at-20}
  - {at: 30, is: PREEMPTED DELETED}
a pod that is slow to stop on a healthy node strands nothing:
  - {job: {}, spec: {podReplacementPolicy: Failed}, pod: a, main: {running: {}}}
  - {pod: a, main: {running: {}}, deleted: T1, grace: 1}
  - {at: 500, is: RUNNING}
an elastic gang that has too few pods left is stranded:
  - {pytorch: {}, spec: {elasticPolicy: {minReplicas: 2}}, pod: m, fixedName: true, main: {running: {}}}
  - {at: 350, pod: w, fixedName: true, main: {running: {}}, status: *silent, deleted: T380, grace: 30}
  - {at: 410, is: PREEMPTED NODE_LOST}
a deactivated run is running until it is suspended:
  - {job: {}, pod: a, main: {running: {}}}
  - {kueue: {}, inactive: true, is: RUNNING}
  - {job: {}, spec: {suspend: true}, is: SUSPENDED}
a run that Kueue suspends before it says why keeps running:
  - {job: {}, pod: a, main: {running: {}}, kueue: {conditions: [{type: Admitted}]}}
  - {pod: a, main: {running: {}}, deleted: T1, grace: 1, gone: true}
  - {job: {}, spec: {suspend: true}}
  - {at: 100, is: RUNNING}
a run first seen in an unknown phase takes its state from its pods:
  - {pod: a, main: {running: {}}}
  - {spark: {applicationState: {state: NOVEL}}, is: RUNNING}
or is starting:
  - {spark: {applicationState: {state: NOVEL}}, is: STARTING}
a runner that saw a retrying Job from its first seconds keeps its clock:
  - {at: 5, job: {failed: 1}}
  - {at: 601, is: FAILED START_TIMEOUT, says: within 600 s}
one that came later starts it anew:
  - {at: 6, job: {failed: 1}}
  - {at: 606, is: STARTING}
  - {at: 607, is: FAILED START_TIMEOUT}
restarts up to the limit explain a deletion, however long ago they were:
  - {job: {}, pod: a, restarts: 2, main: {running: {startedAt: T1}}, last: {terminated: {exitCode: 7}}}
  - {at: 100, pod: a, restarts: 2, main: {running: {startedAt: T1}}, last: {terminated: {exitCode: 7}}, deleted: T101, grace: 1}
  - {pod: a, restarts: 2, main: {terminated: {exitCode: 137}}, last: {}, deleted: T101, grace: 1, gone: true}
  - {job: *failed-at-100, spec: {backoffLimit: 2}, is: FAILED EXIT_CODE, exitCode: 7, says: backoff limit with 2 restarts}
fewer do not:
  - {job: {}, pod: a, restarts: 2, main: {running: {startedAt: T1}}, last: {terminated: {exitCode: 7}}}
  - {at: 100, pod: a, restarts: 2, main: {running: {startedAt: T1}}, last: {terminated: {exitCode: 7}}, deleted: T101, grace: 1, gone: true}
  - {job: *failed-at-100, spec: {backoffLimit: 3}, is: PREEMPTED DELETED}
nor does a limit of 0 that no restart has touched:
  - {job: {}, pod: a, main: {running: {}}, last: {}}
  - {at: 100, pod: a, main: {running: {}}, last: {}, deleted: T101, grace: 1, gone: true}
  - {job: *failed-at-100, spec: {backoffLimit: 0}, is: PREEMPTED DELETED}
a container that exits 0 for its probe still uses up the limit:
  - {job: {}, pod: a, restarts: 1, main: {running: {}}, last: {terminated: {exitCode: 0}}}
  - {event: {reason: Unhealthy, message: 'Liveness probe failed: hunter2'}, about: a}
  - {at: 100, pod: a, restarts: 1, main: {running: {}}, last: {terminated: {exitCode: 0}}, deleted: T101, grace: 1, gone: true}
  - {job: *failed-at-100, spec: {backoffLimit: 1}, is: FAILED UNKNOWN, says: "1 restart, after its pod's liveness probe had failed", exitCode: -1, hides: hunter2}
a hook is named for a kill:
  - {job: {}, pod: a, main: {running: {}}}
  - {event: {reason: FailedPostStartHook}, about: a, is: RUNNING}
  - {pod: a, main: {terminated: {exitCode: 137}}}
  - {job: *failed, is: FAILED EXIT_CODE, says: postStart hook}
a probe is not named for a program's own exit:
  - {job: {}, pod: a, main: {running: {}}}
  - {event: {reason: Unhealthy, message: Startup probe failed}, about: a}
  - {pod: a, main: {terminated: {exitCode: 1}}}
  - {job: *failed, is: FAILED EXIT_CODE, hides: probe}
nor a readiness probe for anything:
  - {job: {}, pod: a, main: {running: {}}}
  - {event: {reason: Unhealthy, message: Readiness probe failed}, about: a}
  - {pod: a, main: {terminated: {exitCode: 137}}}
  - {job: *failed, is: FAILED EXIT_CODE, hides: probe}
an eviction does not excuse an index that stands apart:
  - {pod: a, main: {terminated: {exitCode: 137}}, status: {conditions: [{type: DisruptionTarget}]}}
  - {at: 5, pod: b, main: {terminated: {exitCode: 3, finishedAt: T5}}}
  - {job: *failed-at-100, spec: {backoffLimitPerIndex: 0}, is: FAILED EXIT_CODE, exitCode: 3}
a rule tells the exit code of a pod that has gone unseen:
  - {job: {conditions: [{type: Failed, message: Container main for pod ns/a failed with exit code 42 matching FailJob rule at index 0}]}}
  - {at: 3, is: FAILED EXIT_CODE, exitCode: 42}
but not what a signal was for:
  - {job: {conditions: [{type: Failed, message: Container main for pod ns/a failed with exit code 137 matching FailJob rule at index 0}]}}
  - {at: 3, is: FAILED UNKNOWN, exitCode: 137}
a disruption that a rule names and we never saw outranks another pod's exit:
  - {pod: b, main: {terminated: {exitCode: 1}}}
  - {job: {conditions: [{type: Failed, message: Pod ns/a has condition DisruptionTarget matching FailJob rule at index 0}]}}
  - {at: 3, is: PREEMPTED EVICTED}
a deadline names the crashes that used up the time:
  - {job: {}, pod: a, main: {waiting: {}}, last: {terminated: {exitCode: 3, message: boom}}}
  - {pod: a, main: {waiting: {}}, last: {terminated: {exitCode: 3, message: boom}}, deleted: T1, grace: 1, gone: true}
  - {job: {conditions: [{type: Failed, reason: DeadlineExceeded}]}, is: FAILED DEADLINE_EXCEEDED, says: 'exit code 3: boom'}
a pod whose main container never ran was never running:
  - {job: {}, pod: a, main: {waiting: {}}, status: {phase: Failed}, is: STARTING}
a pod that winds down after its work is not starting again:
  - {job: {}, pod: a, main: {terminated: {exitCode: 0, finishedAt: T0}}, status: {phase: Running}}
  - {at: 60, is: RUNNING}
  - {pod: a, main: {terminated: {exitCode: 0, finishedAt: T0}}, status: {phase: Running}, deleted: T90, grace: 30, is: RUNNING}
nor is a Job that has yet to count its pod:
  - {job: {}, pod: a, main: {terminated: {exitCode: 1, finishedAt: T0}}}
  - {at: 60, is: RUNNING}
  - {job: {failed: 1}, is: STARTING}
a suspended run says that its pods are still stopping:
  - {job: {}, spec: {suspend: true}, pod: a, main: {running: {}}, deleted: T30, grace: 30, is: SUSPENDED, says: still stopping}
  - {pod: a, main: {terminated: {exitCode: 137}}, deleted: T30, grace: 30, gone: true, is: SUSPENDED, hides: stopping}
an elastic gang that outlived a dead node is left to finish:
  - {pytorch: {}, spec: &two {elasticPolicy: {minReplicas: 2}}, pod: m, fixedName: true, main: {running: {}}}
  - {pod: v, fixedName: true, main: {running: {}}}
  - {at: 350, pod: w, fixedName: true, main: {running: {}}, status: *silent, deleted: T380, grace: 30}
  - {at: 5000, pod: v, fixedName: true, main: {terminated: {exitCode: 0, finishedAt: T5000}}}
  - {at: 6000, is: RUNNING}
  - {pod: m, fixedName: true, main: {terminated: {exitCode: 0, finishedAt: T6000}}}
  - {at: 6029, is: RUNNING}
  - {pytorch: {conditions: [{type: Succeeded}]}, spec: *two}
  - {at: 6040, is: FINISHED}
but does not wait for ever once its other pods have ended:
  - {pytorch: {}, spec: *elastic, pod: m, fixedName: true, main: {running: {}}}
  - {at: 350, pod: w, fixedName: true, main: {running: {}}, status: *silent, deleted: T380, grace: 30}
  - {at: 6000, pod: m, fixedName: true, main: {terminated: {exitCode: 0, finishedAt: T6000}}}
  - {at: 6030, is: PREEMPTED NODE_LOST}
nor for its master:
  - {pytorch: {}, spec: *elastic, pod: w, fixedName: true, main: {running: {}}}
  - {at: 350, pod: m, type: master, fixedName: true, main: {running: {}}, status: *silent, deleted: T380, grace: 30}
  - {at: 410, is: PREEMPTED NODE_LOST}
a gang does without its evaluator:
  - {pytorch: {}, pod: m, type: chief, fixedName: true, main: {running: {}}}
  - {at: 350, pod: e, type: evaluator, fixedName: true, main: {running: {}}, status: *silent, deleted: T380, grace: 30}
  - {at: 5000, is: RUNNING}
a leader with a sidecar that exits 0 while a peer is being preempted did not finish:
  - {at: 5000, pytorch: {}, pod: w, main: {running: {}}, status: *preempted, deleted: T5030, grace: 30}
  - {at: 5005, pod: m, type: master, main: {terminated: {exitCode: 0, finishedAt: T5005}}, sidecar: {running: {}}, is: PREEMPTED HIGHER_PRIORITY}
nor one without, however the peer ends:
  - {at: 5000, pod: w, main: {terminated: {exitCode: 143, finishedAt: T5000}}, status: *preempted}
  - {at: 5005, pod: m, main: {terminated: {exitCode: 0, finishedAt: T5005}}}
  - {pytorch: {conditions: [{type: Succeeded}]}}
  - {at: 5010, is: PREEMPTED HIGHER_PRIORITY}
a worker that is preempted after the leader is done changes nothing:
  - {at: 4999, pod: m, main: {terminated: {exitCode: 0, finishedAt: T4999}}}
  - {at: 5000, pod: w, main: {terminated: {exitCode: 143, finishedAt: T5000}}, status: *preempted}
  - {pytorch: {conditions: [{type: Succeeded}]}, is: FINISHED}
a peer's failure in the leader's last second stands:
  - {at: 9, pod: w, main: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: T9}}}
  - {pod: m, type: master, main: {terminated: {exitCode: 0, finishedAt: T9}}, sidecar: {terminated: {exitCode: 0, finishedAt: T9}}}
  - {pytorch: *failed-at-20}
  - {at: 30, is: FAILED OUT_OF_MEMORY}
an elastic gang regroups without a restart:
  - {pytorch: {}, spec: *elastic, pod: m, main: {running: {startedAt: T1}}}
  - {at: 5000, pod: w1, main: {running: {}}, status: *preempted, deleted: T5001, grace: 1, gone: true}
  - {at: 5002, pod: w2, made: T5002, main: {running: {startedAt: T5003}}}
  - {at: 6800, pod: m, main: {terminated: {exitCode: 1, startedAt: T1, finishedAt: T6800}}}
  - {pytorch: *failed-at-6800, spec: *elastic}
  - {at: 6801, pod: w2, made: T5002, main: {running: {}}, deleted: T6802, grace: 1, gone: true}
  - {at: 6810, is: FAILED EXIT_CODE}
a rank that came back after a reboot still explains the peer that waited for it:
  - {at: 6400, pytorch: {}, pod: w, restarts: 1, main: {running: {startedAt: T6400}}, last: &rebooted {terminated: {exitCode: 255, reason: Unknown, finishedAt: T6390}}}
  - {at: 6800, pod: m, main: {waiting: {}}, last: &timed-out {terminated: {exitCode: 1, startedAt: T1, finishedAt: T6800}}}
  - {pytorch: *failed-at-6800}
  - {pod: m, main: {waiting: {}}, last: *timed-out, deleted: T6801, grace: 1, gone: true}
  - {pod: w, restarts: 1, main: {running: {startedAt: T6400}}, last: *rebooted, deleted: T6801, grace: 1, gone: true}
  - {at: 6810, is: PREEMPTED NODE_LOST}
a lost container has no time, and explains a peer's exit at any:
  - {at: 6800, pod: a, main: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}
  - {pod: b, main: {terminated: {exitCode: 1, finishedAt: T6800}}}
  - {job: *failed-at-6800}
  - {at: 6810, is: PREEMPTED NODE_LOST}
the disruption that a rule names stands, though its pod was slow to die:
  - {at: 10, pod: b, main: {terminated: {exitCode: 1, finishedAt: T10}}}
  - {at: 20, pod: a, main: {terminated: {exitCode: 137, finishedAt: T20}}, status: {conditions: [{type: DisruptionTarget, reason: TerminationByKubelet, lastTransitionTime: T20}]}}
  - {job: {failed: 2, conditions: [{type: Failed, message: Pod ns/a has condition DisruptionTarget matching FailJob rule at index 0}]}, is: PREEMPTED NODE_PRESSURE}
a probe that failed long ago is not named:
  - {job: {}, pod: a, main: {running: {}}}
  - {event: {reason: Unhealthy, message: Startup probe failed, lastTimestamp: T5}, about: a}
  - {at: 606, pod: a, main: {terminated: {exitCode: 137, finishedAt: T606}}}
  - {job: *failed, is: FAILED EXIT_CODE, hides: probe}
one in a combined Event is:
  - {job: {}, pod: a, main: {running: {}}}
  - {event: {reason: Unhealthy, message: '(combined from similar events): Liveness probe failed', lastTimestamp: T6}, about: a}
  - {at: 606, pod: a, main: {terminated: {exitCode: 137, finishedAt: T606}}}
  - {job: *failed, is: FAILED EXIT_CODE, says: liveness probe}
the exit code that a rule fails the Job for outranks an earlier one:
  - {pod: a, main: {terminated: {exitCode: 1, finishedAt: T0}}}
  - {at: 5, pod: b, main: {terminated: {exitCode: 42, finishedAt: T5}}}
  - {job: {failed: 2, conditions: [{type: Failed, message: Container main for pod ns/b failed with exit code 42 matching FailJob rule at index 0}]}, is: FAILED EXIT_CODE, exitCode: 42}
a slow init container is named:
  - {job: {}, pod: a, init: {running: {}}, main: {waiting: {}}}
  - {at: 601, is: FAILED START_TIMEOUT, says: still runs its init container init}
a Job that is resumed while its pod winds down is starting:
  - {job: {}, spec: {suspend: true}, pod: a, main: {terminated: {exitCode: 0}}, status: {phase: Running}, deleted: T30, grace: 30, is: SUSPENDED}
  - {at: 10, job: {}, is: STARTING}
a kubelet that rejects a pod for VolumeAttachmentLimitExceeded:
  - {pod: a, status: {phase: Failed, reason: VolumeAttachmentLimitExceeded, message: "Pod was rejected: no"}}
  - {job: *failed, is: PREEMPTED NODE_PRESSURE}
a kubelet that rejects a pod for TaintToleration:
  - {pod: a, status: {phase: Failed, reason: TaintToleration, message: "Pod was rejected: no"}}
  - {job: *failed, is: PREEMPTED NODE_PRESSURE}
a kubelet that rejects a pod for SMTAlignmentError:
  - {pod: a, status: {phase: Failed, reason: SMTAlignmentError, message: "Pod was rejected: no"}}
  - {job: *failed, is: PREEMPTED NODE_PRESSURE}
a kubelet that rejects a pod for SomethingNew:
  - {pod: a, status: {phase: Failed, reason: SomethingNew, message: "Pod was rejected: no"}}
  - {job: *failed, is: PREEMPTED NODE_PRESSURE}
a kubelet that rejects a pod for SysctlForbidden:
  - {pod: a, status: {phase: Failed, reason: SysctlForbidden, message: "Pod was rejected: no"}}
  - {job: *failed, is: FAILED CONFIGURATION}
a rank that is killed for memory and exits 0 fails its gang:
  - {pod: a, main: {terminated: {exitCode: 0, reason: OOMKilled}}}
  - {at: 100, pod: b, main: {terminated: {exitCode: 0, finishedAt: T100}}}
  - {pytorch: {conditions: [{type: Succeeded}]}, is: FAILED OUT_OF_MEMORY}
a main container that is killed for memory and exits 0 is no success beside a sidecar:
  - {job: {}, pod: a, main: {terminated: {exitCode: 0, reason: OOMKilled}}, sidecar: {running: {}}, status: {phase: Running}, shows: RUNNING StopSidecars}
pods in another cluster run for as long as they like, and a cancel waits for them:
  - {job: {active: 1}, spec: &elsewhere {managedBy: kueue.x-k8s.io/multikueue}, is: STARTING}
  - {at: 10, job: {ready: 1}, spec: *elsewhere, is: RUNNING}
  - {at: 9000, cancel: 5}
  - {at: 9030, shows: STOPPING Nothing}
  - {job: {ready: 0}, spec: *elsewhere, shows: STOPPED Nothing}
pods in another cluster that never get ready time out:
  - {job: {active: 1}, spec: *elsewhere}
  - {at: 601, is: FAILED START_TIMEOUT, says: multikueue reports no pod as ready}
a rank that its operator makes again without counting reaches the backoff limit:
  - {pytorch: {}, spec: {runPolicy: {backoffLimit: 2}}, pod: m, main: {running: {}}}
  - {at: 10, pod: w1, main: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: T10}}, gone: true}
  - {at: 20, pod: w2, made: T11, main: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: T20}}, gone: true}
  - {pod: w3, made: T21, main: {running: {}}, is: RUNNING}
  - {at: 30, pod: w3, made: T21, main: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: T30}}, is: FAILED OUT_OF_MEMORY, recorded: imposed after a check}
ranks that abort for want of an evicted peer do not reach the backoff limit:
  - {pytorch: {}, spec: {runPolicy: {backoffLimit: 1}}}
  - {pod: m1, main: {running: {}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T5}]}, gone: true}
  - {at: 10, pod: w1, main: {terminated: {exitCode: 134, finishedAt: T10}}, gone: true}
  - {at: 15, pod: m2, made: T11, main: {running: {}}, status: {conditions: [{type: DisruptionTarget, lastTransitionTime: T15}]}, gone: true}
  - {at: 20, pod: w2, made: T11, main: {terminated: {exitCode: 134, finishedAt: T20}}, gone: true}
  - {pod: w3, made: T21, main: {running: {}}, is: RUNNING}
a Kubeflow job waits in its gang scheduler's queue:
  - {pytorch: {conditions: [{type: Created}]}, is: STARTING}
  - {event: {reason: Unschedulable, message: queue is full, lastTimestamp: T1, involvedObject: {kind: PodGroup}}, about: g}
  - {at: 9000, is: QUEUED, says: queue is full}
  - {pod: a, made: T9000, is: STARTING}
a Kubeflow job that names a queue waits there, also with no Events:
  - {pytorch: {conditions: [{type: Created}]}, spec: {runPolicy: {schedulingPolicy: {queue: team}}}}
  - {at: 9000, is: QUEUED}
Kueue gives up starting a run:
  - {job: {}, spec: {suspend: true}, kueue: {}, is: QUEUED}
  - {kueue: {conditions: [{type: Finished, reason: FailedToStart, message: conflict for nodeSelector}]}, is: FAILED CONFIGURATION, says: conflict for nodeSelector}
a deadline in a Ray job's traceback is not the run's:
  - {ray: {jobDeploymentStatus: Failed, reason: AppFailed, message: 'grpc.RpcError: DeadlineExceeded'}}
  - {at: 10, is: FAILED UNKNOWN}
Volcano's policy terminates a job whose pod has failed:
  - {pod: a, main: {terminated: {exitCode: 3, finishedAt: T1}}}
  - {at: 2, volcano: {state: {phase: Terminated}}, spec: {policies: [{event: PodFailed, action: TerminateJob}]}}
  - {at: 10, is: FAILED EXIT_CODE}
the time limit holds though the operator misses it:
  - {pytorch: {startTime: T5}, spec: {runPolicy: {activeDeadlineSeconds: 100}}, pod: a, main: {running: {}}}
  - {at: 105, is: RUNNING}
  - {at: 106, is: FAILED DEADLINE_EXCEEDED, recorded: imposed after a check}
a Job whose only pod was drained ends before its controller says so:
  - {job: {}, spec: {backoffLimit: 0}, pod: a, main: {running: {}}, is: RUNNING}
  - {at: 10, pod: a, deleted: T10, main: {running: {}}, status: &drained-at-10 {conditions: [{type: DisruptionTarget, lastTransitionTime: T10}]}, is: RUNNING}
  - {at: 12, pod: a, deleted: T10, main: {terminated: {exitCode: 143, finishedAt: T12}}, status: *drained-at-10, is: PREEMPTED EVICTED, recorded: imposed after a check}
a Job that may replace its drained pod goes on:
  - {job: {}, spec: {backoffLimit: 1}, pod: a, main: {running: {}}}
  - {at: 12, pod: a, deleted: T10, main: {terminated: {exitCode: 143, finishedAt: T12}}, status: *drained-at-10, is: RUNNING}
a restart is blamed though later states of its pod forget the exit and the count:
  - {job: {}, pod: a, restarts: 0, main: {terminated: {exitCode: 9}}, last: {}}
  - {pod: a, restarts: 1, main: {running: {}}, last: {}}
  - {at: 100, pod: a, restarts: 1, main: {running: {}}, last: {}, deleted: T100}
  - {pod: a, restarts: 0, main: {running: {}}, last: {}, deleted: T100, gone: true}
  - {job: *failed-at-100, spec: {backoffLimit: 1}, is: FAILED EXIT_CODE, exitCode: 9, says: backoff limit with 1 restart}
