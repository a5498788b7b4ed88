# Source: github.com/projectcontour/contour, internal/status/proxystatus.go and extensionstatus.go,
# apis/projectcontour/v1/tlscertificatedelegation.go
- group: projectcontour.io
  kind: [HTTPProxy, ExtensionService]
  # An invalid one becomes valid when the Service, Secret or parent that it lacks appears.
  current: >-
    condition('Valid').status == 'True' || condition('Valid').status == '' && status.currentStatus == 'valid'
  message: status.conditions.filter(c, c.type == 'Valid')[0].errors.map(e, e.message).join('; ')
- group: projectcontour.io
  kind: TLSCertificateDelegation
  # Its type allows for this condition, but it works without one.
  current: condition('Valid').status != 'False'
