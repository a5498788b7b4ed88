- apiVersion: example.com/v1
  kind: Note
  failed: status.conditions.exists(c, c.type == 'Stalled')
  current: status.?phase.orValue('').matches('^R') && spec.size + 1 > size(spec.list)
