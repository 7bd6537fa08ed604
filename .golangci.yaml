version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, nilerr, unconvert, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [spelt, misspelt]
formatters:
  enable: [gofmt]
