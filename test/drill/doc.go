// Package drill trades through two real `reconctl serve` processes while it kills them, and stops PostgreSQL
// without warning. At the end, what was acknowledged, the sandbox's books and `reconctl verify` must agree.
// It has only tests, and talks only to processes of its own:
//
//	go test ./internal/drill  # a short one
//	go test ./internal/drill -v -timeout 1h -orders 100000 -kills 100 -restarts 20
package drill
