apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: ready-to-use}
status: {readyToUse: true}
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: progressing-error}
status: {readyToUse: false, error: {message: out of quota}}
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata: {name: progressing-new}
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata: {name: ready-stored}
