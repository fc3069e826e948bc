//go:build !amd64

package table

func indexByVector([]uint32, []byte, byte) (found, done int) { return 0, 0 }
