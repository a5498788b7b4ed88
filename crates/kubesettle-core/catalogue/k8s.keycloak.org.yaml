# Source: github.com/keycloak/keycloak, KeycloakStatusAggregator.java and KeycloakRealmImportController.java
- group: k8s.keycloak.org
  kind: Keycloak
  # Ready can stay True through a rollout and beside an error.
  inProgress: condition('RollingUpdate').status == 'True' || condition('HasErrors').status == 'True'
  awaits: [Ready]
- group: k8s.keycloak.org
  kind: KeycloakRealmImport
  # HasErrors is also True while the server starts and while the Job has tries left.
  current: condition('Done').status == 'True'
  message: condition('HasErrors').message
