---
namespace: nicfleet
name: ainic
version: 3.0.0
readme: README.md
authors:
  - nicfleet.ainic contributors
description: Label Kubernetes Nodes from their AMD AI NICs, other RDMA NICs and GPUs over SSH, with no image, pod or internet.
license:
  - GPL-3.0-or-later
tags: [kubernetes, kubespray, networking, infrastructure, linux]
dependencies:
  kubernetes.core: ">=5.4.0"
build_ignore:
  - ".*"
  - "*/__pycache__"
  - Makefile
  - ainic-report
  - benchmarks
  - dist
  - pyproject.toml
  - tests
  - tools
