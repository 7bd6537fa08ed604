apiVersion: v2
name: syncdag
description: Releases Argo CD Applications in dependency order.
# This is the one place that states the version. The program and `make release` read it here.
version: &version 0.4.0
appVersion: *version
