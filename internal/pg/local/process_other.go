//go:build !unix

package local

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

const supported = false

func handOver(string) error                  { return ErrUnsupported }
func giveToFolderOwner(string) (bool, error) { return false, ErrUnsupported }
func pathForOwner(folder *os.File) string    { return folder.Name() }
func sendSignal(int, syscall.Signal) error   { return ErrUnsupported }
func flock(*os.File, lockMode) error         { return ErrUnsupported }
func unlock(*os.File)                        {}

func ownerCommand(context.Context, *os.File, string, ...string) *exec.Cmd {
	return &exec.Cmd{Err: ErrUnsupported}
}
