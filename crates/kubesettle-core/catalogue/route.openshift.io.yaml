# Source: github.com/openshift/api, route/v1/types.go
- group: route.openshift.io
  kind: Route
  # Each router answers for itself. An answer about another host is about an earlier spec.
  inProgress: >-
    status.?ingress.orValue([]).exists(i, spec.?host.orValue('') in ['', i.?host.orValue('')]
    && i.?conditions.orValue([]).exists(c, c.type == 'Admitted' && c.status != 'True'))
  current: >-
    status.ingress.exists(i, spec.?host.orValue('') in ['', i.?host.orValue('')]
    && i.?conditions.orValue([]).exists(c, c.type == 'Admitted' && c.status == 'True'))
  message: >-
    status.ingress.map(i, i.conditions.filter(c, c.type == 'Admitted' && c.status != 'True').map(c, c.message).join(''))
    .filter(m, m != '').join('; ')
