package reconcile

// Figures is a set of the three sums of money that an order's row can hold.
type Figures uint8

// The figures.
const (
	FigureAmount Figures = 1 << iota
	FigurePrepaid
	FigureRefunded
)

// Holder says whose a figure is when it stands on several rows of an order: the order's, repeated, or each row's, to be summed.
type Holder uint8

// The holders. For the last three, the orders that have several rows show whose the figure is.
const (
	HolderNone        Holder = iota // the file has no such column; an amount is then the order's
	HolderOrder                     // the mapping says so
	HolderRow                       // the mapping says so
	HolderUnknown                   // nothing says
	HolderLikelyOrder               // the column's name says so, which settles it if few orders show
	HolderLikelyRow                 // likewise
)

// OrderLayout says how a file of orders or top-ups is laid out.
type OrderLayout struct {
	Amount, Prepaid, Refunded Holder
	TopUps                    bool
	Columns                   []ColumnRead // so that a message can name the file's own header
}

// DescribeOrders gives the layout of the orders or top-ups whose records name the source. Call it before Finish.
// Files with equal layouts are taken as parts of one export.
func (e *Engine) DescribeOrders(source string, layout OrderLayout) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.layouts[source] = layout
}
