apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: ready-healthy}
spec: {mon: {count: 3}}
status: {phase: Ready, ceph: {health: HEALTH_OK}}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: ready-external}
spec: {external: {enable: true}}
status: {phase: Connected, ceph: {health: HEALTH_OK}}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: ready-lasting-warning}
spec: {mon: {count: 3}}
status: {phase: Ready, ceph: {health: HEALTH_WARN, details: {MON_DISK_LOW: {}}}}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: ready-unchecked}
spec: {healthCheck: {daemonHealth: {status: {disabled: true}}}}
status: {phase: Ready}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: progressing-daemon-down}
spec: {mon: {count: 3}}
status: {phase: Ready, ceph: {health: HEALTH_WARN, details: {OSD_DOWN: {}}}}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: progressing-unhealthy}
spec: {mon: {count: 3}}
status: {phase: Ready, ceph: {health: HEALTH_ERR}}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: progressing-orchestration}
spec: {mon: {count: 3}}
status:
  phase: Ready
  ceph: {health: HEALTH_OK}
  conditions: [{type: Progressing, status: "True", reason: ClusterProgressing}]
---
apiVersion: ceph.rook.io/v1
kind: CephBlockPool
metadata: {name: ready-created}
status: {phase: Ready}
---
apiVersion: ceph.rook.io/v1
kind: CephObjectStore
metadata: {name: ready-connected}
status: {phase: Connected}
---
apiVersion: ceph.rook.io/v1
kind: CephObjectStore
metadata: {name: progressing-retried}
status: {phase: Failure}
---
apiVersion: ceph.rook.io/v1
kind: CephFilesystem
metadata: {name: progressing-new}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: ready-on-its-image}
spec: {cephVersion: {image: "ceph:19"}}
status: {phase: Ready, ceph: {health: HEALTH_OK}, version: {image: "ceph:19"}}
---
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: progressing-old-image}
spec: {cephVersion: {image: "ceph:19"}}
status: {phase: Ready, ceph: {health: HEALTH_OK}, version: {image: "ceph:18"}}
