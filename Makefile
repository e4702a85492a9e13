CONTROLLER_GEN = bin/controller-gen
RACE = ./internal/server/... ./internal/billing/... ./internal/kube/... ./test/e2e/faults ./test/e2e/order

.PHONY: build test test-race test-long lint generate bench images dist push

build: ## Build bin/chandler
	go build -o bin/chandler ./cmd/chandler

test: ## Run every test but the long ones
	go test -timeout 40m -parallel 8 ./...

test-race: ## Run the tests of concurrent code, and the chandler that they drive, under the race detector
	go test -race -vet=off -timeout 20m -parallel 8 $(RACE)

test-long: ## Run the fault suites that take too long for CI
	go test -tags long -timeout 60m -p 1 -parallel 4 ./test/long/...

lint: ## Run go vet and golangci-lint
	go vet -tags long ./...
	golangci-lint run ./...

generate: $(CONTROLLER_GEN) ## Regenerate deep-copy functions and CRDs from api/, and the catalog's definitions
	go run ./tools/definitions
	$(CONTROLLER_GEN) object paths=./api/...
	$(CONTROLLER_GEN) crd paths=./api/cozystack/... paths=./api/chandler/... output:crd:dir=deploy/files/crds
	$(CONTROLLER_GEN) crd paths=./api/billing/... output:crd:dir=internal/server/billingapi
	$(CONTROLLER_GEN) crd:maxDescLen=0 paths=github.com/fluxcd/helm-controller/api/v2 paths=github.com/fluxcd/source-controller/api/v1 \
		output:crd:dir=internal/sandbox/flux/crds

bench: ## Run the benchmarks against a sandbox; BENCH=regexp chooses among them
	go test -timeout 2h -p 1 -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./test/bench/...

images: ## Build stand-ins for the charts' images into bin/images/; KINDS="postgres redis" narrows it
	go run ./tools/images $(KINDS)

dist: ## Build release archives, the chart and an OCI image into dist/; PLATFORMS=linux/amd64 narrows it
	go run ./tools/dist $(if $(PLATFORMS),-platforms $(PLATFORMS))

push: ## Push the image that dist built to IMAGE=registry/name:tag
	go run ./tools/dist -push '$(IMAGE)'

$(CONTROLLER_GEN): tools/controller-gen/go.mod tools/controller-gen/go.sum
	go build -C tools/controller-gen -o ../../$@ sigs.k8s.io/controller-tools/cmd/controller-gen
