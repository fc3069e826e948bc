// Package drill trades through two real `reconctl serve` processes while it kills or freezes them, and stops PostgreSQL
// without warning. At the end, what was acknowledged, the sandbox's books and `reconctl verify` must agree.
// It has only tests, and talks only to processes of its own:
//
//	go test ./test/drill  # a short one
//	go test ./test/drill -v -timeout 1h -orders 100000 -kills 100 -restarts 20 -freezes 3
package drill
