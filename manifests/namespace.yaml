apiVersion: v1
kind: Namespace
metadata:
  name: poolbinder-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  # It holds the ledgers, which say which members are ours.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
