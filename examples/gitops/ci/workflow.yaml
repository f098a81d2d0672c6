# A GitHub Actions workflow: copy it to .github/workflows/. The plan appears in the run's summary.
name: bindings
on:
  pull_request:
    paths: [examples/gitops/bindings/**]
permissions:
  contents: read
  id-token: write
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install poolbinder
        run: |
          npm install --prefix "$RUNNER_TEMP/poolbinder" 'git+https://example.com/poolbinder.git#<commit>'
          echo "$RUNNER_TEMP/poolbinder/node_modules/.bin" >> "$GITHUB_PATH"
      # An identity with the role in manifests/azure/read-only.json.
      - uses: azure/login@v2
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - name: Validate and plan
        env:
          # As on the controller.
          POOLBINDER_ALLOWED_POOLS: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network
          # A kubeconfig with the rights in rbac.yaml.
          PLAN_KUBECONFIG: ${{ secrets.PLAN_KUBECONFIG }}
        run: |
          export KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          printf '%s' "$PLAN_KUBECONFIG" > "$KUBECONFIG"
          sh examples/gitops/ci/check-bindings.sh examples/gitops/bindings >> "$GITHUB_STEP_SUMMARY"
