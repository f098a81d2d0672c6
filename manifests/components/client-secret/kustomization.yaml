# Workers sign in as a service principal. The Secret poolbinder-azure holds AZURE_TENANT_ID, AZURE_CLIENT_ID
# and AZURE_CLIENT_SECRET.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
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
                    value: client-secret
                envFrom:
                  - secretRef:
                      name: poolbinder-azure
