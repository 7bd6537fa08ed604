# The same flags everywhere let the product, its tests and the Argo programs share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -gcflags=all=-dwarf=false
# The linter's cache holds absolute paths, so checkouts must not share it.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/lint-cache
# ARGOCD, WORKFLOWS, NODE and others choose the local stack; see docs/testing.md.

DIST ?= $(CURDIR)/dist
PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64
# Trimming paths forgoes the build cache, which only a release is worth.
TRIMPATH ?= 1
SHORT_FLAG = $(if $(SHORT),-short)
ORACLES = test/programs/argocd2 test/programs/argocd3 test/programs/events
# The stack's tests in which most happens at once, and those of what Argo's releases do differently.
CONCURRENT = TenQuickCommits|SlowOrFailedBranch|NotificationsAndExit|LocalRunIsInterrupted|ADependentLeaves|FreezeThatIsCommitted|HistoryOutlives
VERSIONED = InitAndResume|SeveralSources|RootDoesNotParse|FreezeThatIsCommitted|RenamedChild|DeletedResourceComesBack|ExpiredJob|OrderHoldsWhen|HooksCount|OurSyncApplies|AutomatedEnabledFalse|WindowsMatchClusters|ADependentLeaves|GatesAndSuspension|TouchesARun|TheProbe|SyncButton
CONTROLLER_GEN = $$(go -C test/programs/codegen tool -n controller-gen)

.PHONY: build demo demo-fleet playground tutorial test test-full unit race sim traces e2e older lint lint-script lint-oracles bench parity chaos image release generate

build: ## bin/syncdag
	go build -o bin/syncdag ./cmd/syncdag

demo: ## release an example on the local stack
	go -C test run ./demo

demo-fleet: ## rings, a lost cluster and a rollback, on the local stack
	go -C test run ./demo fleet

playground: ## a shell on the local stack, for docs/tutorial.md
	go -C test run ./playground

tutorial: ## writes what the tutorial's commands print into it, and takes the README's picture
	SCREENSHOTS=$(CURDIR)/docs go -C test test -count=1 ./playground -update

test: ## the tests of every commit
	$(MAKE) unit SHORT=1
	go -C test test -count=1 ./sim -seeds 200
	$(MAKE) e2e SHORT=1

test-full: ## all tests; the real node needs root
	$(MAKE) unit
	$(MAKE) sim FOR=2m SEED=$$(date +%s)000 PLANTED=1
	$(MAKE) e2e
	$(MAKE) e2e NODE=real
	$(MAKE) race
	$(MAKE) older

sim: ## the simulation; FOR is how long it draws scripts, from SEED on, and PLANTED=1 also tries planted faults
	go -C test test -count=1 -timeout 0 -v ./sim -seed $(or $(SEED),1) -for $(or $(FOR),10m) $(if $(PLANTED),-planted)

traces: ## writes the simulation's traces, after a change that is meant to alter them
	go -C test test -count=1 ./sim -run TestTraces -update

unit:
	go test $(SHORT_FLAG) ./...
	go -C hack test $(SHORT_FLAG) ./...
	go -C test test ./parity ./scale
	go -C test test -v ./view

e2e: ## tests on the local stack; RUN=regexp picks some, and SHORT=1 leaves out the long ones
ifeq ($(NODE),real)
	go -C test test -count=1 -timeout 60m $(SHORT_FLAG) -v -run '$(or $(RUN),Kubelet|ExampleKyverno|EveryShape)' ./e2e
else
	go -C test test -count=1 -timeout 90m $(SHORT_FLAG) -p 1 -v -run '$(RUN)' ./compat ./stack ./playground ./e2e
endif

race: ## the race detector, in unit tests and in the programs on the stack; needs a C compiler
	CGO_ENABLED=1 go test -race -short ./...
	$(MAKE) e2e RACE=1 RUN='$(CONCURRENT)'

older: ## what differs between Argo's releases, on the older ones
	$(MAKE) e2e ARGOCD=3.2 RUN='$(VERSIONED)'
	$(MAKE) e2e ARGOCD=2.14 WORKFLOWS=3 RUN='$(VERSIONED)'

lint: lint-script ## needs golangci-lint 2
	go vet ./...
	go -C test vet ./...
	go -C hack vet ./...
	for module in . test hack; do (cd $$module && golangci-lint run) || exit; done
	for module in $(ORACLES); do (cd $$module && golangci-lint run --fast-only ./oracle) || exit; done

lint-script: ## the view's script; needs TypeScript 5 and Biome 2
	for config in $$(find internal test -name tsconfig.json); do tsc --project $$config || exit; done
	biome lint --error-on-warnings

lint-oracles: ## the linters that need Argo CD and Argo Events compiled
	for module in $(ORACLES); do (cd $$module && go vet ./oracle && golangci-lint run ./oracle) || exit; done

bench: ## the figures of docs/performance.md; ONLY=HandOff picks one
	go test -run '^$$' -bench . -benchtime 10x ./internal/repo/lint
	go -C test test -timeout 30m -run '^$$' -bench . -benchtime 1x ./scale
	for name in $(or $(ONLY),HandOff Run Held Guest Gates Stream End Bootstrap Fleet Scale Memory Follow View); do \
	  go -C test test -timeout 90m -run '^$$' -bench $$name -benchtime 1x ./e2e -graphs '$(abspath $(GRAPHS))' || exit; \
	done

parity: ## the twin test against auto-sync; SCRIPTS are drawn, from SEED on
	CRDS=minimal go -C test test -count=1 -timeout 0 -v -run '^TestParity' ./e2e -parity-seed $(or $(SEED),$$(date +%s)000) -parity-scripts $(or $(SCRIPTS),200) -parity-shrinks

chaos: ## the fault campaign; SEED and CROSSINGS size it, and FAULTS=regexp picks some
	go -C test test -count=1 -timeout 90m -v -run '^TestChaos$$' ./e2e -slow-engine -seed $(or $(SEED),1) -crossings $(or $(CROSSINGS),1000) -faults '$(FAULTS)'

image: ## dist/image.tar; PUSH=1 also pushes it to IMAGE
	go -C hack run ./release -out '$(abspath $(DIST))' -image '$(or $(IMAGE),syncdag:dev)' $(if $(PUSH),-push)

release: ## archives and an image for PLATFORMS, the chart and checksums, in dist/; an IMAGE with no tag gets the version
	go -C hack run ./release -out '$(abspath $(DIST))' -image '$(or $(IMAGE),syncdag)' $(if $(PUSH),-push) \
	  -package -platforms '$(PLATFORMS)' $(if $(TRIMPATH),-trimpath)

generate: ## after changing a type, a flag or a manifest
	$(CONTROLLER_GEN) object paths=./api/... paths=./internal/argoapi paths=./internal/standalone/step/logic/...
	$(CONTROLLER_GEN) crd paths=./api/... output:stdout > deploy/crd.yaml
	cp templates/library.yaml templates/rbac.yaml deploy/crd.yaml deploy/controller.yaml deploy/diagnose.yaml deploy/extension/extension.yaml deploy/policy.yaml deploy/chart/files/
	go test ./internal/cli -run TestGeneratedReferences -update
	go test ./deploy -run TestTheSchemaIsMadeFromTheCRD -update
