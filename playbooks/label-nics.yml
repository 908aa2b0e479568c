---
# Ansible cannot call a hyphenated playbook by its collection name, so the work is in label_nics.yml.
- name: Label Kubernetes Nodes from their NICs and GPUs
  ansible.builtin.import_playbook: label_nics.yml
