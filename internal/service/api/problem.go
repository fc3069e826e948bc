package api

// Problem is an error as RFC 9457 writes it. Programs branch on Code.
type Problem struct { //nolint:errname // the standard's own name
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	Field  string `json:"field,omitempty"`
}

func (p *Problem) Error() string { return p.Detail + " (" + p.Code + ")" }
