package tickets

// JobCause is the cause of the ticket on a kind of job that keeps failing. The order's id comes last, and may be empty.
func JobCause(kind, orderID string) string { return "job/" + kind + "/" + orderID }
