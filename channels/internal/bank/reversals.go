package bank

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reconctl/reconctl/reconcile"
)

// A payer may write anything, so words that have an everyday meaning count only where the bank itself writes.
var (
	// returnedDebit counts only on money out: a customer who pays again may quote it.
	returnedDebit = regexp.MustCompile(`(?i)R(UE|Ü)CKLASTSCHRIFT|R(UE|Ü)CKBELASTUNG|LASTSCHRIFTR(UE|Ü)CKGABE|(RETURNED|UNPAID) DIRECT DEBIT|DIRECT DEBIT (RETURN|UNPAID)|PR[EÉ]L[EÈ]VEMENT IMPAY|STORNERING|TERUGBOEKING`)
	// ownCharge is the bank's charge for such a return, where it is an entry of its own.
	ownCharge       = regexp.MustCompile(`(?i)ENTGELT|GEB(UE|Ü)HR|\bFEE\b`)
	returnedPosting = regexp.MustCompile(`(?i)RETOURE|R(UE|Ü)CK(GABE|(UE|Ü)BERWEISUNG)`)
	reversedPosting = regexp.MustCompile(`(?i)^\s*STORN(O|IERUNG)`)

	chineseReversal  = regexp.MustCompile(`冲正|抹[账帐]`)
	chineseUndone    = regexp.MustCompile(`[被已未]冲正|[被已]抹[账帐]|冲正后|重新入[账帐]`)
	chineseOffset    = regexp.MustCompile(`^(当日|隔日|错[账帐])?(冲[账帐销]|红冲)$`)
	chineseReturn    = regexp.MustCompile(`退汇|^退票$|^(汇款|转[账帐]|代[扣付收]|提现)(退回|退票)$`)
	germanReturnCode = regexp.MustCompile(`^[A-Z]RTI\b|^[A-Z]{4}\+(009|059|108|109|159|181|184)\b`)
)

// germanReturns are the business codes (GVC) of a direct debit or a transfer that came back.
var germanReturns = strings.Fields("009 059 108 109 159 181 184")

// isReturn knows the codes for an unpaid direct debit and a returned transfer.
func (c camtCode) isReturn() bool {
	return c.SubFamily == "UPDD" || c.SubFamily == "RRTN" || c.SubFamily == "ARET" || germanReturnCode.MatchString(string(c.Proprietary))
}

// reversal says what a movement's text shows it to undo. The code is its type, such as TRF.
func (n narrative) reversal(code string, amount int64) reconcile.Reversal {
	switch {
	case code == "CHG" || ownCharge.MatchString(n.posting):
		return 0
	case code == "RTI", strings.Contains(n.text, "/RTRN/"), slices.Contains(germanReturns, n.code) && n.mark == '?',
		returnedPosting.MatchString(n.posting), amount < 0 && returnedDebit.MatchString(n.text):
		return reconcile.Returned
	case reversedPosting.MatchString(n.posting):
		return reconcile.Reversed
	}
	return 0
}

// reversalNamed says what one cell of a Chinese bank's table calls its row.
func reversalNamed(cell string) reconcile.Reversal {
	switch {
	case utf8.RuneCountInString(cell) == len(cell), !strings.ContainsAny(cell, "冲抹退"), chineseUndone.MatchString(cell):
		return 0
	case chineseReversal.MatchString(cell), chineseOffset.MatchString(cell):
		return reconcile.Reversed
	case chineseReturn.MatchString(cell) && !strings.Contains(cell, "费"):
		return reconcile.Returned
	}
	return 0
}
