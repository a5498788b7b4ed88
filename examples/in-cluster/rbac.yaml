# The least that `kubesettle wait deployment/shop service/shop` needs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: checkout
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: await-shop
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [shop], verbs: [list, watch]}
  - {apiGroups: [""], resources: [services], resourceNames: [shop], verbs: [list, watch]}
  # The names of these are generated.
  - {apiGroups: [apps], resources: [replicasets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: await-shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: await-shop}
subjects:
  - {kind: ServiceAccount, name: checkout}
