version: "2"
run:
  tests: true
  build-tags: [spark]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # The layers of docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        layer-1:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/base/**"
            - "${base-path}/internal/pg/**"
            - "${base-path}/sql/**"
            - "${base-path}/reconcile/kinds/**"
          deny: [{pkg: github.com/reconctl/reconctl/, desc: layer 1 imports only layer 1}]
          allow:
            - github.com/reconctl/reconctl/internal/base
            - github.com/reconctl/reconctl/internal/pg
            - github.com/reconctl/reconctl/sql
            - github.com/reconctl/reconctl/reconcile/kinds
        layer-2:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/reconcile/*.go"
            - "${base-path}/reconcile/internal/**"
            - "${base-path}/reconcile/tickets/**"
            - "${base-path}/internal/brake/**"
          deny: [{pkg: github.com/reconctl/reconctl/, desc: layer 2 imports only layer 1}]
          allow:
            - github.com/reconctl/reconctl/internal/base
            - github.com/reconctl/reconctl/internal/pg
            - github.com/reconctl/reconctl/sql
            - github.com/reconctl/reconctl/reconcile/kinds
            - github.com/reconctl/reconctl/reconcile/internal
        layer-2-wallet:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/wallet/**"
          deny: [{pkg: github.com/reconctl/reconctl/, desc: the wallet imports only layer 1 and the brake}]
          allow:
            - github.com/reconctl/reconctl/internal/base
            - github.com/reconctl/reconctl/internal/pg
            - github.com/reconctl/reconctl/sql
            - github.com/reconctl/reconctl/reconcile/kinds
            - github.com/reconctl/reconctl/internal/brake
        layer-3:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/fsm/*.go"
            - "${base-path}/internal/formats/**"
            - "${base-path}/reports/*.go"
            - "${base-path}/fixtures/**"
          deny: [{pkg: github.com/reconctl/reconctl/, desc: layer 3 imports only layers 1 and 2 and internal/formats}]
          allow:
            - github.com/reconctl/reconctl/internal/base
            - github.com/reconctl/reconctl/internal/pg
            - github.com/reconctl/reconctl/sql
            - github.com/reconctl/reconctl/reconcile/kinds
            - github.com/reconctl/reconctl/reconcile$
            - github.com/reconctl/reconctl/reconcile/internal
            - github.com/reconctl/reconctl/reconcile/tickets
            - github.com/reconctl/reconctl/internal/wallet
            - github.com/reconctl/reconctl/internal/brake
            - github.com/reconctl/reconctl/internal/formats
        layer-3-channels:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/channels/**"
          deny: [{pkg: github.com/reconctl/reconctl/, desc: layer 3 imports only layers 1 and 2 and internal/formats}]
          allow:
            - github.com/reconctl/reconctl/internal/base
            - github.com/reconctl/reconctl/internal/pg
            - github.com/reconctl/reconctl/sql
            - github.com/reconctl/reconctl/reconcile/kinds
            - github.com/reconctl/reconctl/reconcile$
            - github.com/reconctl/reconctl/reconcile/internal
            - github.com/reconctl/reconctl/reconcile/tickets
            - github.com/reconctl/reconctl/internal/wallet
            - github.com/reconctl/reconctl/internal/brake
            - github.com/reconctl/reconctl/internal/formats
            - github.com/reconctl/reconctl/channels
        layer-3-vouchers:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/reports/*/**"
          deny: [{pkg: github.com/reconctl/reconctl/, desc: "a package below reports imports only that, the engine and what reads tables"}]
          allow:
            - github.com/reconctl/reconctl/internal/base
            - github.com/reconctl/reconctl/reconcile/kinds
            - github.com/reconctl/reconctl/reconcile$
            - github.com/reconctl/reconctl/internal/formats
            - github.com/reconctl/reconctl/reports
        layer-4:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/fsm/payments/**"
            - "${base-path}/reconcile/runs/**"
            - "${base-path}/reconcile/files/**"
            - "${base-path}/internal/spark/**"
            - "${base-path}/internal/shop/**"
            - "${base-path}/internal/backoffice/**"
          deny: [{pkg: github.com/reconctl/reconctl/, desc: layer 4 imports only layers 1 to 4}]
          allow:
            - github.com/reconctl/reconctl/internal/base
            - github.com/reconctl/reconctl/internal/pg
            - github.com/reconctl/reconctl/sql
            - github.com/reconctl/reconctl/reconcile/kinds
            - github.com/reconctl/reconctl/reconcile$
            - github.com/reconctl/reconctl/reconcile/internal
            - github.com/reconctl/reconctl/reconcile/tickets
            - github.com/reconctl/reconctl/internal/wallet
            - github.com/reconctl/reconctl/internal/brake
            - github.com/reconctl/reconctl/internal/formats
            - github.com/reconctl/reconctl/fsm
            - github.com/reconctl/reconctl/channels
            - github.com/reconctl/reconctl/reports
            - github.com/reconctl/reconctl/fixtures
            - github.com/reconctl/reconctl/reconcile/runs
            - github.com/reconctl/reconctl/reconcile/files
            - github.com/reconctl/reconctl/internal/shop
            - github.com/reconctl/reconctl/internal/backoffice
        layer-5-jobs:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/jobs/**"
          deny:
            - {pkg: github.com/reconctl/reconctl/internal/service, desc: the service imports jobs and never the reverse}
        layer-5:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/jobs/**"
            - "${base-path}/internal/service/**"
          deny:
            - {pkg: github.com/reconctl/reconctl/cmd, desc: layer 5 imports nothing of layer 6}
            - {pkg: github.com/reconctl/reconctl/test, desc: layer 5 imports nothing of layer 6}
            - {pkg: github.com/reconctl/reconctl/examples, desc: layer 5 imports nothing of layer 6}
            - {pkg: github.com/reconctl/reconctl/internal/tools, desc: layer 5 imports nothing of layer 6}
            - {pkg: github.com/reconctl/reconctl/internal/testkit, desc: layer 5 imports nothing of layer 6}
        examples:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/examples/**"
          deny:
            - {pkg: github.com/reconctl/reconctl/internal, desc: an example must build outside this module}
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Messages for users may start with a name such as "WeChat Pay".
      checks: [all, -ST1005]
    errcheck:
      # A failed write to a terminal or to a client that has gone has no remedy.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
