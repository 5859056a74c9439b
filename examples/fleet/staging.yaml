# Takes a new version at once.
apiVersion: compute.fn.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata:
  name: staging
  namespace: team-a
spec:
  nodePools:
    - {name: system, mode: System, count: 2}
    - {name: web, autoscaling: {min: 1, max: 4}}
