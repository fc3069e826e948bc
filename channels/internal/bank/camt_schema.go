package bank

import (
	"cmp"
	"slices"
)

// The types below match local element names and hold the shapes of every version side by side.

type camtAmount struct {
	Value    word `xml:",chardata"`
	Currency word `xml:"Ccy,attr"`
}

type camtDate struct {
	Date word `xml:"Dt"`
	Time word `xml:"DtTm"`
}

func (d camtDate) text() string { return string(cmp.Or(d.Date, d.Time)) }

type camtAccount struct {
	IBAN     word `xml:"Id>IBAN"`
	Other    word `xml:"Id>Othr>Id"`
	Currency word `xml:"Ccy"`
}

type camtPage struct {
	Number int  `xml:"PgNb"`
	Last   bool `xml:"LastPgInd"`
}

type camtPeriod struct {
	From word `xml:"FrDtTm"`
	To   word `xml:"ToDtTm"`
}

type camtBalance struct {
	Type      word       `xml:"Tp>CdOrPrtry>Cd"`
	Amount    camtAmount `xml:"Amt"`
	Direction word       `xml:"CdtDbtInd"`
	Date      camtDate   `xml:"Dt"`
}

type camtStatus struct {
	Text        word `xml:",chardata"` // before version 07
	Code        word `xml:"Cd"`
	Proprietary word `xml:"Prtry"`
}

type camtCharges struct {
	Total   camtAmount   `xml:"TtlChrgsAndTaxAmt"`
	Amount  camtAmount   `xml:"Amt"` // version 02
	Records []camtCharge `xml:"Rcrd"`
}

type camtCharge struct {
	Amount   camtAmount `xml:"Amt"`
	Included word       `xml:"ChrgInclInd"` // in the entry's amount; from version 04
}

type camtCode struct {
	SubFamily   word `xml:"Domn>Fmly>SubFmlyCd"`
	Proprietary word `xml:"Prtry>Cd"`
}

type camtEntry struct {
	Reference     word          `xml:"NtryRef"`
	Amount        camtAmount    `xml:"Amt"`
	Direction     word          `xml:"CdtDbtInd"`
	Reversal      word          `xml:"RvslInd"`
	Code          camtCode      `xml:"BkTxCd"`
	Transferred   camtAmount    `xml:"AmtDtls>TxAmt>Amt"`
	Instructed    camtAmount    `xml:"AmtDtls>InstdAmt>Amt"`
	Status        camtStatus    `xml:"Sts"`
	Booked        camtDate      `xml:"BookgDt"`
	Valued        camtDate      `xml:"ValDt"`
	BankReference word          `xml:"AcctSvcrRef"`
	Charges       []camtCharges `xml:"Chrgs"`
	Details       []camtDetail  `xml:"NtryDtls>TxDtls"`
	Text          string        `xml:"AddtlNtryInf"`
}

type camtParty struct {
	Name      word `xml:"Nm"` // before version 07
	PartyName word `xml:"Pty>Nm"`
}

type camtDetail struct {
	EndToEnd      word          `xml:"Refs>EndToEndId"`
	Instruction   word          `xml:"Refs>InstrId"`
	Transaction   word          `xml:"Refs>TxId"`
	BankReference word          `xml:"Refs>AcctSvcrRef"`
	Proprietary   []word        `xml:"Refs>Prtry>Ref"`
	Amount        camtAmount    `xml:"Amt"`
	Transferred   camtAmount    `xml:"AmtDtls>TxAmt>Amt"`
	Instructed    camtAmount    `xml:"AmtDtls>InstdAmt>Amt"`
	Direction     word          `xml:"CdtDbtInd"`
	Charges       []camtCharges `xml:"Chrgs"`
	Code          camtCode      `xml:"BkTxCd"`
	Return        *struct{}     `xml:"RtrInf"`
	Debtor        camtParty     `xml:"RltdPties>Dbtr"`
	Creditor      camtParty     `xml:"RltdPties>Cdtr"`
	Remittance    []string      `xml:"RmtInf>Ustrd"`
	Structured    []word        `xml:"RmtInf>Strd>CdtrRefInf>Ref"`
	Documents     []word        `xml:"RmtInf>Strd>RfrdDocInf>Nb"`
	Remarks       []string      `xml:"RmtInf>Strd>AddtlRmtInf"`
	Text          string        `xml:"AddtlTxInf"`
}

// references lists the detail's references, those that the payer chose first.
func (d *camtDetail) references() []word {
	return slices.Concat([]word{d.EndToEnd}, d.Structured, d.Documents, []word{d.Instruction, d.Transaction}, d.Proprietary)
}

func (d *camtDetail) counterparty(payer bool) string {
	party := d.Creditor
	if payer {
		party = d.Debtor
	}
	return string(cmp.Or(party.Name, party.PartyName))
}

func (w word) isTrue() bool  { return w == "true" || w == "1" }
func (w word) isFalse() bool { return w == "false" || w == "0" }
