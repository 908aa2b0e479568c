---
# Here, any group's own ainic_classes replaces these. In k8s_cluster, that would depend on the group's name and place.
ainic_classes:
  training:
    - {key: fabric.health, operator: In, values: [ok]}
    - {key: fabric.count, operator: Gte, values: [8]}
    - {key: gpu.health, operator: In, values: [ok]}
    - {key: gpu.count, operator: Gte, values: [8]}
