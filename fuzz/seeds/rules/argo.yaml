kind: ConfigMap
data:
  resource.customizations.health.example.com_Note: |
    return {status = "Healthy", message = os.date("%Y", os.time()) .. string.rep(obj.status.phase, 2)}
  resource.customizations: |
    "*.com/*":
      health.lua: return {}
