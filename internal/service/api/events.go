package api

// Resent counts the events that are due to be sent again.
type Resent struct {
	Events int64 `json:"events"`
}
