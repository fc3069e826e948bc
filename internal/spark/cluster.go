package spark

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

var _ files.Cluster = (*Session)(nil)

// blockFile holds the driver's blocks of one stream, until that is run.
type blockFile struct {
	*os.File
	blocks *blockWriter
}

// Add implements [reconcile.Cluster].
func (s *Session) Add(block reconcile.Block) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsent[block.Stream] == nil {
		file, err := os.Create(s.path("added-" + block.Stream))
		if err != nil {
			return err
		}
		s.unsent[block.Stream] = &blockFile{file, newBlockWriter(file)}
	}
	return s.unsent[block.Stream].blocks.write(block)
}

// Run implements [reconcile.Cluster].
func (s *Session) Run(ctx context.Context, stream string, plan []byte, gather func(reconcile.Block) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if file := s.unsent[stream]; file != nil {
		delete(s.unsent, stream)
		err := errors.Join(file.blocks.close(), file.Close())
		if err == nil {
			_, err = s.call(ctx, request{Action: "add", Stream: stream, Path: file.Name()})
		}
		if err := errors.Join(err, os.Remove(file.Name())); err != nil {
			return err
		}
	}
	return s.work(ctx, request{Action: modeMatch, Stream: stream}, plan, gather)
}

// Read implements [files.Cluster].
func (s *Session) Read(ctx context.Context, plan []byte, count int, addresses []string, gather func(reconcile.Block) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.work(ctx, request{Action: modeRead, Count: count, Addresses: addresses}, plan, gather)
}

func (s *Session) work(ctx context.Context, next request, plan []byte, gather func(reconcile.Block) error) error {
	next.Plan, next.Path = s.path("plan"), s.path("gathered")
	if err := os.WriteFile(next.Plan, plan, 0o600); err != nil {
		return err
	}
	if _, err := s.call(ctx, next); err != nil {
		return err
	}
	file, err := os.Open(next.Path)
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(next.Path) }()
	for block, err := range readBlocks(file) {
		if err == nil {
			err = errors.Join(ctx.Err(), unpack(&block))
		}
		if err == nil {
			err = gather(block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) ask(ctx context.Context, next request) (reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.call(ctx, next)
}

// Slots implements [files.Cluster].
func (s *Session) Slots(ctx context.Context) (int, error) {
	answer, err := s.ask(ctx, request{Action: "slots"})
	return answer.Slots, err
}

// List implements [files.Cluster].
func (s *Session) List(ctx context.Context, address string) ([]files.Remote, error) {
	answer, err := s.ask(ctx, request{Action: "list_files", Addresses: []string{address}})
	return answer.Files, err
}

// ReadAt implements [files.Cluster].
func (s *Session) ReadAt(ctx context.Context, address string, into []byte, offset int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.call(ctx, request{Action: "fetch", Addresses: []string{address}, Offset: offset, Count: len(into), Path: s.path("fetched")}); err != nil {
		return err
	}
	content, err := os.ReadFile(s.path("fetched"))
	if err == nil && copy(into, content) < len(into) {
		return fmt.Errorf("%s has become shorter; wait until it is written, and run again", address)
	}
	return err
}

// Publish implements [files.Cluster].
func (s *Session) Publish(ctx context.Context, folder string) error {
	folder, err := filepath.Abs(folder)
	if err == nil {
		_, err = s.ask(ctx, request{Action: "publish", Path: folder})
	}
	return err
}
