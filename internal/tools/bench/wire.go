package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"time"
)

const (
	answerTimeout  = 30 * time.Second
	maxAnswerBytes = 64 << 10
)

// connection speaks just enough HTTP/1.1 for the server's short answers. net/http's client would cost more
// than the server that it measures.
type connection struct {
	address string
	socket  net.Conn // nil until it is needed, and after a failure
	reader  *bufio.Reader
	body    []byte
}

// addressOf gives the host and port of a server's URL.
func addressOf(server string) (string, error) {
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "http" || u.Port() == "" || u.User != nil || (u.Path != "" && u.Path != "/") {
		return "", errors.New("the server must be given by its own address, such as http://127.0.0.1:8080, with no proxy or TLS before it")
	}
	return u.Host, nil
}

// appendRequest adds a POST. Each line of headers ends in CRLF.
func appendRequest(request []byte, path, headers string, body []byte) []byte {
	request = append(append(request, "POST "...), path...)
	request = append(append(request, " HTTP/1.1\r\nHost: bench\r\n"...), headers...)
	request = strconv.AppendInt(append(request, "Content-Length: "...), int64(len(body)), 10)
	return append(append(request, "\r\n\r\n"...), body...)
}

// exchange gives the answer's status and its problem code, which lasts until the next call.
func (c *connection) exchange(ctx context.Context, request []byte, now time.Time) (status int, code []byte, err error) {
	if c.socket == nil {
		if c.socket, err = (&net.Dialer{Timeout: answerTimeout}).DialContext(ctx, "tcp", c.address); err != nil {
			return 0, nil, err
		}
		c.reader = bufio.NewReader(c.socket)
	}
	if err = c.socket.SetDeadline(now.Add(answerTimeout)); err == nil {
		_, err = c.socket.Write(request)
	}
	if err == nil {
		status, err = c.readAnswer()
	}
	if err != nil {
		c.close()
		return 0, nil, err
	}
	if status >= 400 {
		_, code, _ = bytes.Cut(c.body, []byte(`"code":"`))
		code, _, _ = bytes.Cut(code, []byte(`"`))
	}
	return status, code, nil
}

func (c *connection) readAnswer() (status int, err error) {
	line, err := c.reader.ReadSlice('\n')
	if err != nil {
		return 0, err
	}
	if len(line) < len("HTTP/1.1 200") {
		return 0, fmt.Errorf("the answer starts %q", line)
	}
	if status, err = strconv.Atoi(string(line[9:12])); err != nil {
		return 0, err
	}
	length := 0
	for len(line) > len("\r\n") {
		if line, err = c.reader.ReadSlice('\n'); err != nil {
			return 0, err
		}
		if text, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			if length, err = strconv.Atoi(string(bytes.TrimSpace(text))); err != nil || length < 0 || length > maxAnswerBytes {
				return 0, fmt.Errorf("the answer's length is %q", text)
			}
		} else if bytes.HasPrefix(line, []byte("Transfer-Encoding:")) {
			return 0, errors.New("the answer has no length")
		}
	}
	c.body = slices.Grow(c.body[:0], length)[:length]
	_, err = io.ReadFull(c.reader, c.body)
	return status, err
}

func (c *connection) close() {
	if c.socket != nil {
		_ = c.socket.Close() // nothing is in flight
		c.socket = nil
	}
}
