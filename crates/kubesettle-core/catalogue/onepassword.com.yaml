# Source: github.com/1Password/onepassword-operator, api/v1/onepassworditem_types.go
- group: onepassword.com
  kind: OnePasswordItem
  awaits: [Ready]
