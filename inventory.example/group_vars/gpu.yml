---
# A layer adds to node_labels, where a second node_labels would replace the cluster's.
node_labels__gpu:
  pool: gpu

# The audit reports a host with fewer cards.
ainic_expected_count: 8
