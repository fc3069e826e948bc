LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)

.PHONY: build demo test simulate drill lint

build:
	CGO_ENABLED=0 go build -o bin/reconctl ./cmd/reconctl

demo: build
	@scripts/install-missing postgresql redis
	bin/reconctl demo

# The race detector needs a C compiler, though the product does not.
test:
	@scripts/install-missing postgresql redis openssl
	@if scripts/install-missing cc; then \
		set -x; CGO_ENABLED=1 go test -race -timeout 30m ./...; \
	else \
		echo "With no C compiler, the tests run WITHOUT the race detector."; \
		set -x; CGO_ENABLED=0 go test -timeout 30m ./...; \
	fi

SEEDS ?= 200
simulate:
	@scripts/install-missing postgresql
	go test ./test/simulation -count 1 -v -timeout 2h -seeds $(SEEDS)

drill:
	@scripts/install-missing postgresql redis
	go test ./test/drill -count 1 -v -timeout 1h -orders 100000 -kills 100 -restarts 20

lint: $(LINT)
	$(LINT) run ./...

$(LINT):
	CGO_ENABLED=0 GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@
