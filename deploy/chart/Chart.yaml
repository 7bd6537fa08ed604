apiVersion: v2
name: syncdag
description: Releases Argo CD Applications in dependency order.
version: 0.0.0
