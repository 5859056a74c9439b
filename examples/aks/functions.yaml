# For `crossplane render`, which then calls a function that you started with --insecure.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-kubernetes-cluster
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: 127.0.0.1:9443
spec:
  package: registry.example.com/function-kubernetes-cluster:v0.1.0
