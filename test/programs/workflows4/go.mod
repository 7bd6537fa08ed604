// This only pins the version. The programs are built in a copy of that module, with its own go.mod.
module github.com/syncdag/syncdag/test/programs/workflows4

go 1.25.7

require github.com/argoproj/argo-workflows/v4 v4.0.5
