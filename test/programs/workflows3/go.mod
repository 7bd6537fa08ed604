// This only pins the version. The programs are built in a copy of that module, with its own go.mod.
module github.com/syncdag/syncdag/test/programs/workflows3

go 1.25.7

require github.com/argoproj/argo-workflows/v3 v3.7.14
