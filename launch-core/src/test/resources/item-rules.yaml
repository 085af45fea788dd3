# The cases of ItemRules. Each starts from a new item that an agent has claimed, and gives it the
# events in order. "gives" is the last step: phase, state, sent, attempt and effect.
# maxRetries is 1, the back-off 10 s for each failure, the poll interval 1 s and the lease 30 s.
# "reclaim" is a claim after a release, and "takeOver" one after a lease has run out.

- {events: [claim], gives: "SUBMITTING RUNNING MAYBE_SENT 1 Submit first"}
- {events: [claim, found RUNNING], gives: "RUNNING RUNNING SENT 1 Nothing"}
- {events: [claim, found RUNNING, status FINISHED], gives: "COLLECTING RUNNING SENT 1 Collect"}
- {events: [claim, ends FINISHED], gives: "JUDGING RUNNING SENT 1 Check"}
- {events: [claim, ends FINISHED, checked], gives: "ENDED FINISHED SENT 1 Release 0"}
- {events: [claim, ends FINISHED, checkFailed], gives: "ENDED FAILED SENT 1 Release 0"}
- {events: [claim, ends STOPPED], gives: "ENDED STOPPED SENT 1 Release 0"}

# Retries
- {events: [claim, ends PREEMPTED], gives: "JUDGING RUNNING SENT 1 Decide"}
- {events: [claim, ends PREEMPTED, decided WAITING], gives: "WAITING WAITING NOT_SENT 2 Release 10"}
- {events: [claim, ends FAILED, decided FAILED], gives: "ENDED FAILED SENT 1 Release 0"}
- events: [claim, ends PREEMPTED, decided WAITING, reclaim, ends PREEMPTED, decided WAITING]
  gives: "ENDED RETRIES_EXHAUSTED SENT 2 Release 0"
- events: [claim, ends PREEMPTED, decided WAITING, reclaim, ends PREEMPTED, renewsBudget]
  gives: "WAITING WAITING NOT_SENT 3 Release 0"
- {events: [claim, endsOnLostNode, decided WAITING], gives: "WAITING WAITING NOT_SENT 2 Release 300"}

# A run that only waited for room is deleted, and does not count.
- {events: [claim, overQuota], gives: "WAITING WAITING NOT_SENT 2 Release 10 delete after 0"}
- {events: [claim, clusterFull], gives: "WAITING WAITING NOT_SENT 2 Release 10 delete after 0"}
- events: [claim, clusterFull, reclaim, clusterFull, reclaim, ends PREEMPTED, decided WAITING]
  gives: "WAITING WAITING NOT_SENT 4 Release 10"
- {events: [claim, fitsNoNode], gives: "JUDGING RUNNING SENT 1 Decide"}
- {events: [claim, matchesNoNode], gives: "JUDGING RUNNING SENT 1 Decide"}

# Submits that fail
- {events: [claim, refused INVALID], gives: "ENDED FAILED MAYBE_SENT 1 Release 0"}
- {events: [claim, refused UNAVAILABLE], gives: "WAITING WAITING MAYBE_SENT 1 Release 10"}
- {events: [claim, refused UNAVAILABLE, reclaim], gives: "SUBMITTING RUNNING MAYBE_SENT 1 Submit again"}
- {events: [claim, refusedWithNoRun QUOTA], gives: "WAITING WAITING NOT_SENT 1 Release 10"}
- {events: [claimWhilePaused], gives: "WAITING WAITING NOT_SENT 1 Release 7"}

# A choice of runners is stored before the submit.
- {runners: 2, events: [claim], gives: "CHOOSING RUNNING NOT_SENT 1 Probe"}
- {runners: 2, events: [claim, answered], gives: "CHOOSING RUNNING MAYBE_SENT 1 Store"}
- {runners: 2, events: [claim, answered, stored], gives: "SUBMITTING RUNNING MAYBE_SENT 1 Submit first"}
- {runners: 2, events: [claim, runnerDown], gives: "WAITING WAITING NOT_SENT 1 Release 0"}
- {runners: 2, events: [claim, answered, stored, runnerDown], gives: "WAITING WAITING MAYBE_SENT 1 Release 10"}

# Another agent takes over.
- {events: [claim, found RUNNING, takeOver], gives: "SUBMITTING RUNNING SENT 1 Attach"}
- {events: [claim, found RUNNING, takeOver, notFound, collected LOST, decided FAILED], gives: "ENDED LOST SENT 1 Release 0"}
- {events: [claim, found RUNNING, takeOver, refused INVALID], gives: "WAITING RUNNING SENT 1 Release 10"}
- {events: [claim, found RUNNING, closing], gives: "WAITING RUNNING SENT 1 Release 0"}

# Stops
- {events: [stop, claim], gives: "ENDED STOPPED NOT_SENT 1 Release 0"}
- {runners: 2, events: [claim, answered, stop, stored], gives: "ENDED STOPPED NOT_SENT 1 Release 0"}
- {events: [claim, found RUNNING, stop], gives: "RUNNING RUNNING SENT 1 Cancel"}
- {events: [claim, stop, found RUNNING], gives: "RUNNING RUNNING SENT 1 Cancel"}
- {events: [claim, stop, takeOver], gives: "SUBMITTING RUNNING MAYBE_SENT 1 Find"}
- {events: [claim, stop, takeOver, notFound], gives: "ENDED STOPPED MAYBE_SENT 1 Release 0"}
- {events: [claim, stop, ends PREEMPTED], gives: "ENDED STOPPED SENT 1 Release 0"}
- {events: [claim, stop, ends FINISHED, checked], gives: "ENDED FINISHED SENT 1 Release 0"}
- {events: [claim, ends PREEMPTED, stop, decided WAITING], gives: "ENDED STOPPED NOT_SENT 2 Release 10"}
- {events: [claim in PAUSED], gives: "WAITING WAITING NOT_SENT 1 Release 1"}
- {events: [claim in CANCELLED], gives: "ENDED STOPPED NOT_SENT 1 Release 0"}

# Clean-up. A run that a frozen agent may submit again stays for ten leases.
- {cleanUp: DELETE_ALWAYS, events: [claim, ends FINISHED, checked], gives: "ENDED FINISHED SENT 1 Release 0 delete after 0"}
- {cleanUp: DELETE_ALWAYS, events: [claim, takeOver, ends FINISHED, checked], gives: "ENDED FINISHED SENT 1 Release 0 delete after 300"}
- {cleanUp: KEEP, events: [claim, overQuota], gives: "WAITING WAITING NOT_SENT 2 Release 10"}

# Events that come too late
- {events: [claim, ends FINISHED, checked, status RUNNING], gives: "ENDED FINISHED SENT 1 Nothing"}
- {events: [claim, ends FINISHED, collected FINISHED], gives: "JUDGING RUNNING SENT 1 Nothing"}
