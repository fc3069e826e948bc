package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Client calls a server. An answer that is not a success comes back as a *Problem.
type Client struct {
	Server string // such as http://127.0.0.1:8080
	Token  string
	HTTP   *http.Client // http.DefaultClient if nil
}

// Get reads a JSON resource.
func Get[Out any](ctx context.Context, c Client, path string) (Out, error) {
	return exchange[Out](ctx, c, http.MethodGet, path, nil)
}

// Post sends a JSON body and reads the answer.
func Post[Out, In any](ctx context.Context, c Client, path string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	return exchange[Out](ctx, c, http.MethodPost, path, bytes.NewReader(body))
}

func exchange[Out any](ctx context.Context, c Client, method, path string, body io.Reader) (out Out, err error) {
	answer, err := c.Open(ctx, method, path, "application/json", body)
	if err != nil {
		return out, err
	}
	defer func() { _ = answer.Close() }()
	encoded, err := io.ReadAll(answer)
	if err == nil {
		err = json.Unmarshal(encoded, &out)
	}
	return out, err
}

// Open makes any request, and gives the answer's body for the caller to read and close.
func (c Client) Open(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.Server, "/")+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	var problem Problem
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s; is it a reconctl server?", c.Server, response.Status)
	}
	return nil, &problem
}
