package api

// Zone is the business zone, in which days begin and end.
type Zone struct {
	Name string `json:"zone"`
}
