package api

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
)

// InProcess serves a handler over connections in memory until stop is called, and gives a client for it. Bodies stream
// as they do over a socket. The handler's requests derive from ctx, and no other process can reach it.
func InProcess(ctx context.Context, web *http.Server) (client *http.Client, stop func() error) {
	listener := &pipeListener{accepted: make(chan net.Conn), closed: make(chan struct{})}
	web.BaseContext = func(net.Listener) context.Context { return ctx }
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(listener) }) // it ends only when it is closed
	return &http.Client{Transport: &http.Transport{DialContext: listener.dial}}, func() error {
		defer serving.Wait()
		return errors.Join(web.Close(), listener.Close())
	}
}

type pipeListener struct {
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	select {
	case l.accepted <- theirs:
		return ours, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe", Net: "pipe"} }
