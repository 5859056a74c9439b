# Takes a new version once staging has settled on it, a person has approved, and a window is open.
apiVersion: compute.fn.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata:
  name: production
  namespace: team-a
spec:
  tier: Standard
  deletionProtection: true
  rollout:
    after: [staging]
    approval: Manual
    windows:
      - {days: [Tue, Wed], start: "22:00", duration: 6h, timeZone: Europe/Berlin}
  nodePoolDefaults:
    zones: ["1", "2", "3"]
  nodePools:
    - {name: system, mode: System, count: 3}
    - {name: web, autoscaling: {min: 6, max: 30}}
