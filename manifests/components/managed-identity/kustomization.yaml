# Workers sign in as the managed identity of their node. For a user-assigned one, also set AZURE_CLIENT_ID.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - network-policy.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: poolbinder-worker
        namespace: poolbinder-system
      spec:
        template:
          metadata:
            labels:
              azure.workload.identity/use: null
          spec:
            containers:
              - name: poolbinder
                env:
                  - name: POOLBINDER_AZURE_AUTH
                    value: managed-identity
