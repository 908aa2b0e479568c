---
# A group's own ainic_classes replaces these whole.
ainic_classes:
  training:
    - {key: fabric.health, operator: In, values: [ok]}
    - {key: fabric.count, operator: Gte, values: [8]}
    - {key: gpu.health, operator: In, values: [ok]}
    - {key: gpu.count, operator: Gte, values: [8]}
