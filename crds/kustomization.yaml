# Generated from src/api by `npm run generate`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - backendpoolbindings.poolbinder.dev.yaml
