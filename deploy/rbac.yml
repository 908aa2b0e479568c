---
# All that nicfleet.ainic needs. For an audit, bind nicfleet-ainic-audit instead.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: nicfleet-ainic
      namespace: kube-system

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: nicfleet-ainic
    rules:
      - apiGroups: [""]
        resources: [nodes]
        verbs: [get, list, patch]
      # Optional: to turn the conditions of an agent that is not working to Unknown.
      - apiGroups: [""]
        resources: [nodes/status]
        verbs: [patch]
      # Optional: to notice AMD's labeller and network operator, which would erase the labels.
      - apiGroups: [apps]
        resources: [daemonsets]
        verbs: [list]
      - apiGroups: [amd.com]
        resources: [networkconfigs]
        verbs: [list]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: nicfleet-ainic-audit
    rules:
      - apiGroups: [""]
        resources: [nodes]
        verbs: [list]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: nicfleet-ainic
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: nicfleet-ainic
    subjects:
      - kind: ServiceAccount
        name: nicfleet-ainic
        namespace: kube-system
