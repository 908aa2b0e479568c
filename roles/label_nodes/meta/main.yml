---
galaxy_info:
  author: nicfleet.ainic contributors
  description: Label Kubernetes Nodes from their AMD AI NICs, or audit them.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
allow_duplicates: true
