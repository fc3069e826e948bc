package progress

import (
	"context"
	"io"
)

// Stoppable gives a writer that fails once the context has ended.
func Stoppable(ctx context.Context, w io.Writer) io.Writer { return stoppable{ctx.Err, w} }

type stoppable struct {
	interrupted func() error
	to          io.Writer
}

func (s stoppable) Write(content []byte) (int, error) {
	if err := s.interrupted(); err != nil {
		return 0, err
	}
	return s.to.Write(content)
}
