apiVersion: k8s.keycloak.org/v2alpha1
kind: Keycloak
metadata: {name: ready-serving}
status:
  conditions:
    - {type: Ready, status: "True"}
    - {type: HasErrors, status: "False"}
    - {type: RollingUpdate, status: "False"}
---
apiVersion: k8s.keycloak.org/v2alpha1
kind: Keycloak
metadata: {name: progressing-rollout}
status: {conditions: [{type: Ready, status: "True"}, {type: RollingUpdate, status: "True"}]}
---
apiVersion: k8s.keycloak.org/v2alpha1
kind: Keycloak
metadata: {name: progressing-error}
status: {conditions: [{type: Ready, status: "True"}, {type: HasErrors, status: "True"}]}
---
apiVersion: k8s.keycloak.org/v2alpha1
kind: Keycloak
metadata: {name: progressing-starting}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: k8s.keycloak.org/v2alpha1
kind: Keycloak
metadata: {name: progressing-new}
---
apiVersion: k8s.keycloak.org/v2alpha1
kind: KeycloakRealmImport
metadata: {name: ready-done}
status: {conditions: [{type: Done, status: "True"}, {type: Started, status: "False"}]}
---
apiVersion: k8s.keycloak.org/v2alpha1
kind: KeycloakRealmImport
metadata: {name: progressing-started}
status: {conditions: [{type: Done, status: "False"}, {type: Started, status: "True"}]}
---
apiVersion: k8s.keycloak.org/v2alpha1
kind: KeycloakRealmImport
metadata: {name: progressing-new}
