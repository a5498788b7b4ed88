apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: ready-completed}
spec: {type: Scala}
status: {applicationState: {state: COMPLETED}}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: ready-streaming}
spec: {restartPolicy: {type: Always}}
status: {applicationState: {state: RUNNING}}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: progressing-batch}
spec: {restartPolicy: {type: Never}}
status: {applicationState: {state: RUNNING}}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: progressing-resubmitted}
spec: {type: Scala}
status: {applicationState: {state: SUBMISSION_FAILED}}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: failed-driver}
spec: {type: Scala}
status: {applicationState: {state: FAILED, errorMessage: The driver exited}}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata: {name: ready-scheduled}
spec: {schedule: "@daily"}
status: {scheduleState: Scheduled}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata: {name: progressing-new}
spec: {schedule: "@daily"}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata: {name: failed-schedule}
spec: {schedule: often}
status: {scheduleState: FailedValidation}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: unknown-stream-or-batch}
spec: {type: Scala}
status: {applicationState: {state: RUNNING}}
