//go:build !unix

package local

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
)

var errNeedsUnix = errors.New("it needs Linux or macOS: give --database-url")

func handOver(string) error                { return errNeedsUnix }
func pathForOwner(folder *os.File) string  { return folder.Name() }
func sendSignal(int, syscall.Signal) error { return errNeedsUnix }
func flock(*os.File, lockMode) error       { return errNeedsUnix }
func unlock(*os.File)                      {}

func ownerCommand(context.Context, *os.File, string, ...string) *exec.Cmd {
	return &exec.Cmd{Err: errNeedsUnix}
}
