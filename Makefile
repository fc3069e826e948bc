LINT_VERSION := v2.15.0
OXLINT_VERSION := 1.16.0
LINT := bin/golangci-lint-$(LINT_VERSION)

# Without the checkout's path in what is compiled, all checkouts share one build cache. Tests that run go inherit the flag.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: build demo test test-short test-spark simulate drill lint release

build:
	CGO_ENABLED=0 go build -o bin/reconctl ./cmd/reconctl

demo: build
	@scripts/install-missing postgresql
	bin/reconctl demo

# The race detector needs a C compiler, though the product does not. By default it makes each program sleep for a second
# as it exits, and the tests run reconctl over and over. The programs that tests build inherit -race, and so share their cache.
test:
	@scripts/install-missing postgresql mariadb redis pgbouncer promtool openssl hledger chromium
	@if scripts/install-missing cc; then \
		set -x; CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 GOFLAGS="$(GOFLAGS) -race" go test -timeout 30m ./...; \
	else \
		echo "With no C compiler, the tests run WITHOUT the race detector."; \
		set -x; CGO_ENABLED=0 go test -timeout 30m ./...; \
	fi

# The packages whose tests start no server, and the state machine and the schema on PostgreSQL.
SERVERLESS = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | \
	grep -Ev '/internal/(testkit/(pgtest|servicetest|localredis|localmariadb)|pg/local)' | cut -d ' ' -f 1)
test-short:
	@scripts/install-missing postgresql openssl
	@go test -short -vet=off $(SERVERLESS) ./fsm ./sql

# Only this needs Java and Python. They are kept outside the checkout, where Go's tools do not walk through them.
SPARK ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/reconctl/spark
PYTHON_FILES := internal/spark/job.py test/spark/testdata/warehouse.py
test-spark: export PATH := $(SPARK)/bin:$(PATH)
test-spark:
	@scripts/install-missing pgrep
	@scripts/install-spark "$(SPARK)"
	"$(SPARK)/bin/ruff" check --no-cache $(PYTHON_FILES)
	"$(SPARK)/bin/ruff" format --no-cache --check $(PYTHON_FILES)
	"$(SPARK)/bin/mypy" --cache-dir /dev/null $(PYTHON_FILES)
	CGO_ENABLED=0 go test -tags spark -count 1 -timeout 30m ./test/spark

SEEDS ?= 200
simulate:
	@scripts/install-missing postgresql
	go test ./test/simulation -count 1 -v -timeout 2h -seeds $(SEEDS)

drill:
	@scripts/install-missing postgresql redis
	go test ./test/drill -count 1 -v -timeout 1h -orders 100000 -kills 100 -restarts 20 -freezes 3

VERSION ?= 0.0.0+$(shell git describe --always --dirty)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
release:
	@scripts/install-missing dpkg-deb zip shasum
	scripts/release $(VERSION) $(TARGETS)

# Only the linter of the console's script needs Node.
lint: $(LINT)
	$(LINT) run ./...
	@scripts/install-missing npm
	npm exec --yes -- oxlint@$(OXLINT_VERSION) --deny-warnings --deny correctness --deny suspicious internal/service/console/static

$(LINT):
	CGO_ENABLED=0 GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@
