{{- /* The password is made once. `lookup` finds it again only if Helm renders the chart against the cluster. */}}
{{- $existing := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ if $existing }}{{ $existing.data.password }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }}
