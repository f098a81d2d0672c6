# Owns labels on a node pool: one that somebody changes is restored, and one dropped from this file is removed.
apiVersion: poolbinder.dev/v1alpha1
kind: BackendPoolBinding
metadata:
  name: batch-labels
spec:
  nodeSelector:
    matchLabels:
      agentpool: batch
  nodeLabels:
    owned:
      example.com/tier: batch
      example.com/team: data
    # A label that another client set first is left alone and reported. TakeOver would overwrite it.
    conflictPolicy: Report
