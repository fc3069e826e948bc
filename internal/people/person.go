// Package people knows who may do what.
package people

// Role is what a token allows.
type Role string

// The roles. Each person's role includes those above it; the shop's stands apart.
const (
	View    Role = "view"
	Operate Role = "operate"
	Approve Role = "approve"
	Shop    Role = "shop"
)

// Person is the holder of a token.
type Person struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}
