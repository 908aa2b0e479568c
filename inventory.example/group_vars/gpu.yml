---
# A layer adds to node_labels, where a second node_labels would replace the cluster's.
node_labels__gpu:
  pool: gpu

# A host with fewer cards has the fault too-few-cards, even if it never had more.
ainic_expected_count: 8

# Keep the labels true between runs.
# ainic_agent: true
