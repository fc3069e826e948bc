LINT_VERSION := v2.15.0

.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -o bin/reconctl ./cmd/reconctl

test:
	go test -race -timeout 30m ./...

lint:
	go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION) run ./...
