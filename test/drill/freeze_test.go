package drill

import (
	"math/rand/v2"
	"syscall"
	"time"
)

// longestFrozenLock is how long the database may let a frozen server keep its locks.
const longestFrozenLock = time.Minute

// freezeInATransaction stops a server as a lost machine does: its sockets stay open, so nothing but a timeout frees its
// locks. The server wakes once they are freed, and must then do no harm with what it had in hand.
func (d *drill) freezeInATransaction() {
	s := &d.fleet.servers[rand.N(2)]
	address := s.address.Swap(nil)
	defer func() {
		_ = s.process.Signal(syscall.SIGCONT)
		s.address.Store(address)
	}()
	for try := 0; try < 200 && d.sleep(0); try++ {
		_ = s.process.Signal(syscall.SIGSTOP) // one that had ended has failed the test
		d.sleep(300 * time.Millisecond)
		backend := d.ask(`
			SELECT coalesce(min(pid || ' ' || backend_xid), '') FROM pg_stat_activity
			WHERE state = 'idle in transaction' AND backend_xid IS NOT NULL AND state_change < now() - interval '250 milliseconds'`)
		if backend != "" && d.sleep(2*time.Second) && d.isOpen(backend) {
			d.count("freezes inside a transaction")
			for giveUp := time.Now().Add(longestFrozenLock); d.isOpen(backend) && d.sleep(500*time.Millisecond); {
				if time.Now().After(giveUp) {
					d.t.Errorf("a frozen server has kept its locks for %v", longestFrozenLock)
				}
			}
			return
		}
		_ = s.process.Signal(syscall.SIGCONT)
		s.address.Store(address)
		d.sleep(rand.N(200 * time.Millisecond))
		s.address.Store(nil)
	}
	d.t.Error("no freeze caught the server inside a transaction")
}

func (d *drill) isOpen(backend string) bool {
	return d.ask(`SELECT count(*)::text FROM pg_stat_activity WHERE pid || ' ' || backend_xid = $1`, backend) == "1"
}
