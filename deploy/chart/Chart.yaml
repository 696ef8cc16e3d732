apiVersion: v2
name: troupe
description: A Kubernetes scheduler for GPU and batch clusters
version: 0.1.0
appVersion: 0.1.0
